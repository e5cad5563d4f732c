"""What each theme of random programs is made of."""

import steps

MOVES = {steps.rearrange: 3, steps.view: 3, steps.join: 1}
FLOATS = MOVES | {steps.arithmetic: 4, steps.activate: 2, steps.layer: 4, steps.reduce: 2}
LAYERS = {steps.rearrange: 1, steps.join: 1, steps.arithmetic: 4, steps.activate: 4, steps.layer: 4, steps.reduce: 2}
CHECKS = {steps.index: 8, steps.write_at: 4, steps.assertion: 2, steps.guard: 3, steps.count: 1}
STATEMENTS = (steps.write, steps.remember, steps.write_at, steps.assertion)

# How often each theme takes each step.
THEMES = {
    "sizes": FLOATS | {steps.use_sizes: 7, steps.view: 6, steps.write: 3, steps.decide: 1},
    "aliases": MOVES | {steps.view: 6, steps.write: 8, steps.arithmetic: 2, steps.layer: 1},
    "control": FLOATS | {steps.control: 8, steps.write: 1, steps.decide: 1},
    "exact": MOVES | {steps.arithmetic: 5, steps.decide: 8, steps.reduce: 2, steps.special: 3, steps.mask: 1},
    "half": FLOATS | {steps.mask: 1, steps.control: 1},
    "integers": MOVES | {steps.integers: 12, steps.control: 2, steps.write: 1},
    "calibrated": LAYERS | {steps.mask: 2, steps.decide: 1},
    "rounded": LAYERS,
    "weights": FLOATS | {steps.look_up: 3, steps.layer: 8},
    "entries": FLOATS | {steps.write: 1, steps.control: 1},
    "streams": LAYERS | {steps.remember: 1},
    "checks": FLOATS | CHECKS,
    "selections": FLOATS,
}

# The share of a theme's programs that have buffers to write to.
STATEFUL = {"aliases": 0.6, "control": 0.6, "entries": 1, "streams": 1, "checks": 0.4}

# How many calls are drawn that may raise.
UNUSUAL_CALLS = {"sizes": 2, "checks": 6, "selections": 2}
