"""From the name of a generative model to a file for an app: python -m lowering.llm NAME -o model.litertlm"""

import sys

from . import main

sys.exit(main())
