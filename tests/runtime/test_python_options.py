"""The Python call keeps up with the command."""

import inspect
import re
import typing

from harness.command import lowering as command
from lowering import _convert

HELP = command("convert", "--help").stdout


def test_each_option_is_a_keyword():
    options = set(re.findall(r"^ {2,10}(?:-\w, *)?--([a-z-]+)", HELP, re.MULTILINE)) - {"help", "quiet", "report"}
    keywords = set(inspect.signature(_convert.convert).parameters) - {
        "source",
        "example_inputs",
        "example_kwargs",
        "dynamic_shapes",
    }
    assert {option.replace("-", "_") for option in options} == keywords


def test_the_types_list_the_commands_choices():
    schemes = {name for part in typing.get_args(_convert.Scheme) for name in typing.get_args(part)}
    assert schemes | {"auto"} == set(re.search(r"--quantize TEXT:\{(.*?)\}", HELP)[1].split(","))
    said = command("convert", "a.pt2", "-o", "b").stderr
    assert set(typing.get_args(_convert.Target)) == set(re.search(r"the targets are (.*)", said)[1].split(", "))
