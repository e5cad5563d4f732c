"""What a line of a random program may be. A step gets the grower `g` and a variable `v`, and gives an expression.

A step may propose what does not run. The grower then tries another.
"""

import math

import torch

NUMBERS = (2, -1, 0.5, 3, -1.5, 7, 41, 0.25)


def rearrange(g, v):
    a, b = g.axis(v), g.axis(v)
    return g.pick(
        f"{v}.transpose({a}, {b})",
        f"{v}.permute({g.random.sample(range(v.rank), v.rank)})",
        f"{v}.flatten({min(a, b)}, {max(a, b)})",
        f"{v}.unsqueeze({a})",
        f"{v}.unflatten({a}, (-1, 2))",
        f"{v}.reshape({v}.shape[-1], -1)",
        f"{v}.flip({a})",
        f"{v}.roll({g.pick(1, -2)}, {a})",
        f"{v}.contiguous()",
        f"{v}.repeat_interleave(2, {a})",
        f"{v}.tril({g.pick(-1, 0, 1)})",
    )


def span(g, v):
    """An index, whose bounds may come from sizes."""
    a, other = g.axis(v), g.variable()
    size = f"{other}.shape[{g.axis(other)}]"
    share = g.pick(0.3, 0.5, 0.7, 0.75, 0.29)
    bounds = (
        "1:",
        ":-1",
        "::2",
        "1::2",
        "1::3",
        "-2:",
        ":2",
        "2:",
        "0",
        "-1",
        "1:-1",
        ":6",
        "6:",
        f":{size}",
        f"{size} - 2 :",
    )
    computed = (f":{size} // 2", f"{size} // 2 :", f": torch.sym_int({size} * {share})", f"-{size} + 1 :: 2")
    return ", ".join([":"] * a + [g.pick(*bounds, *computed)])


def view(g, v):
    a = g.axis(v)
    return g.pick(
        *[f"{v}[{span(g, v)}]"] * 5,
        f"{v}.unfold({a}, 2, {g.pick(1, 1, 2, 3)})",
        f"{v}.chunk(2, {a})[{g.pick(0, 1)}]",
        f"{v}.split(2, {a})[-1]",
        f"{v}.diagonal()",
        f"{v}.unsqueeze(0).expand(2, *{v}.shape)",
    )


def use_sizes(g, v):
    w, a = g.variable(), g.axis(v)
    size = f"{w}.shape[{g.axis(w)}]"
    places = f"(torch.arange({v}.shape[{a}]) {g.pick('// 2', '% 3', '* 0')})"
    corner = f"{w}.argmax(-1, True)"
    return g.pick(
        f"{v} {g.pick('*', '+', '/')} {size}",
        f"{v} + torch.arange({v}.shape[-1])",
        f"{v} * (2 if {size} % 2 == 0 else 3)",
        f"{v}.index_select({a}, {places})",
        f"{v}.scatter(-1, {corner}, {w}.amax(-1, True))",
        f"{v}.scatter_add(-1, {corner}, {w})",
        f"{v}.gather(-1, {corner})",
        f"F.pad({v}, (0, {size} // 2), value=1)",
        f"F.pad({v}[..., :0], (1, 1), value=1)",
        f"{v}[..., :0].sum(-1, True) + {v}",
        f"torch.cat([{v}.flatten(), {w}.flatten()])",
        f"{v}.sum(0, True).expand({size}, *{v}.shape[1:])",
    )


def join(g, v):
    mode = g.pick("", "", ", value=-2", ", 'reflect'", ", 'replicate'")
    return g.pick(
        f"torch.{g.pick('cat', 'cat', 'stack')}([{v}, {g.variable(like=v)}], {g.axis(v)})",
        f"F.pad({v}, {[g.pick(0, 1, 2, -1) for _ in range(g.pick(2, 4))]}{mode})",
    )


def arithmetic(g, v):
    w = g.pick(g.variable(like=v), g.variable(like=v), g.constant(v.along(g.axis(v)), v), g.pick(*NUMBERS))
    t = g.pick(g.variable(like=v), g.constant(v.along(g.axis(v)), v))
    return g.pick(
        *[f"{v} {g.pick('+', '-', '*')} {w}"] * 3,
        f"{v} / {g.pick(*NUMBERS)}",
        f"{v} * {g.pick(41, 7, 49)} / {g.pick(41, 7, 49)}",
        f"{v} / ({t}.abs() + 1)",
        f"torch.{g.pick('maximum', 'minimum')}({v}, {t})",
        f"torch.where({t} > 0, {v}, {w})",
        f"{v}.{g.pick('abs', 'neg', 'square')}()",
    )


def activate(g, v):
    gate = g.pick(f"F.relu6({v} + 3) / 6", f"({v} / 6 + 0.5).clamp(0, 1)", f"({v} + 3).clamp(0, 6.5) / 6")
    return g.pick(
        f"{v}.{g.pick('relu', 'relu', 'tanh', 'sigmoid', 'sin', 'exp')}()",
        f"F.{g.pick('gelu', 'silu', 'hardswish', 'leaky_relu', 'relu6', 'elu', 'softplus')}({v})",
        f"{v}.clamp({g.pick(-1, 0)}, {g.pick(1, 6, None)})",
        f"{v} * ({gate})",
        f"0.5 * {v} * (1 + ({v} * {g.pick(0.70710678, 0.7)}).erf())",
        f"({v}.abs() + 1).{g.pick('sqrt', 'rsqrt', 'log', 'reciprocal')}()",
    )


def layer(g, v):
    width, outputs, n = v.shape[-1], g.pick(1, 2, 3, 4, 300), min(max(v.rank - 2, 1), 2)
    channels = v.shape[-n - 1] if v.rank > 1 else 1
    groups, kernel = g.pick(1, 1, channels), [g.pick(1, 2, 2, 3) for _ in range(n)]
    gain = math.prod(kernel, start=channels) ** -0.5
    weight, bias = g.constant((channels, channels // groups, *kernel), v, gain), g.constant((channels,), v)
    window = f"{g.pick(2, 3)}, {g.pick(1, 2)}, {g.pick(0, 1)}"
    geometry = g.pick("1, 'same'", f"{g.pick(1, 2)}, {g.pick(0, 1)}")
    return g.pick(
        *[f"F.linear({v}, {g.constant((outputs, width), v, width**-0.5)}, {g.constant((outputs,), v)})"] * 2,
        *[f"F.conv{n}d({v}, {weight}, {g.pick(bias, None)}, {geometry}, 1, {groups})"] * 3,
        f"F.conv_transpose{n}d({v}, {weight}, None, {g.pick(1, 2)}, 0, 0, {groups})",
        f"F.{g.pick('max', 'avg')}_pool{n}d({v}, {window})",
        f"F.max_pool{n}d(F.pad({v}, (0, 1), value=-inf), 2)",
        f"{v} @ {g.variable(like=v)}.mT",
        f"F.interpolate({v}, scale_factor=2.0, mode='{g.pick('nearest', 'bilinear')}')",
    )


def reduce(g, v):
    a, keep, width = g.axis(v), g.chance(0.5), v.shape[-1]
    statistics = f"{g.constant(v.shape[1:2], v)}, {g.constant(v.shape[1:2], v)}.abs() + 1"
    return g.pick(
        *[f"{v}.{g.pick('sum', 'mean', 'amax', 'amin')}({a}, {keep})"] * 3,
        f"{v}.cumsum({a})",
        f"{v}.{g.pick('softmax', 'log_softmax')}({a})",
        f"F.layer_norm({v}, ({width},), {g.constant((width,), v)})",
        f"F.rms_norm({v}, ({width},), eps={g.pick(0, 1e-3)})",
        f"F.batch_norm({v}, {statistics})",
    )


def mask(g, v):
    hidden = g.buffer(torch.ones(v.shape[-2:], dtype=torch.bool).triu(1))
    low = g.pick(-1e4, -1e6, -1e9) if g.is_quantized else g.pick(-1e4, -1e9, "-inf")
    return g.pick(f"({v} + {hidden} * {low})", f"{v}.masked_fill({hidden}, {low})") + g.pick(
        ".softmax(-1)", ".sigmoid()"
    )


def decide(g, v):
    """Results that jump, and so show the last bit."""
    a = g.axis(v)
    return g.pick(
        f"{v}.{g.pick('floor', 'ceil', 'round', 'int', 'long', 'trunc')}()",
        f"({v} / {g.pick(41, 7, 3)}).{g.pick('floor', 'int')}()",
        f"({v} * {v}).sqrt().ceil()",
        f"{v} {g.pick('>', '<=', '==')} {g.pick(0, 1, g.variable(like=v))}",
        f"{v}.{g.pick('argmax', 'argmin')}({a})",
        f"{v} {g.pick('//', '%')} {g.pick(3, -2, 41)}",
        f"{v}.sort({a})[0]",
        f"{v}.{g.pick('half', 'bfloat16')}().float()",
        f"{v} - {v}.{g.pick('half', 'bfloat16')}()",
        f"{v}.float()",
    )


def special(g, v):
    """Makes or meets infinity and NaN, in the ops that the manual promises them for."""
    a, w = g.axis(v), g.variable(like=v)
    spoiled = f"torch.where({w} > 1, {g.pick('inf', '-inf')}, torch.where({w} < -1, torch.nan, {v}))"
    return g.pick(
        f"{spoiled}.{g.pick('argmax', 'argmin')}({a})",
        f"{spoiled}.{g.pick('isnan', 'isinf', 'isfinite')}()",
        f"torch.where({w} > 1, inf, {v}.abs()).pow({g.pick(w, 1.5, -2.5)}).clamp(max=100)",
        f"({v}.round() + 1).abs().rsqrt().clamp(max=9)",
        f"({v}.clamp(min=-1) + 1).rsqrt().clamp(max=9)",
        f"({v} * {g.pick(1e-6, 3e4, 1e37)}).{g.pick('half', 'bfloat16')}().float().isinf()",
    )


def integers(g, v):
    w, a = g.variable(like=v), g.axis(v)
    divisor = g.pick(3, -7, 1000, 2**33 + 1, f"({w} | 1)" if g.chance(0.2) else f"({w}.abs() + 1)")
    return g.pick(
        f"{v}.long() {g.pick('+', '-', '*')} {g.pick(w, 3, 2**31, -(2**35))}",
        f"{v} {g.pick('//', '%')} {divisor}",
        f"torch.div({v}, {divisor}, rounding_mode='trunc')",
        f"{v}.{g.pick('abs', 'neg', 'int', 'long', 'sign')}()",
        f"{v}.{g.pick('sum', 'amax', 'argmax', 'argmin', 'cumsum')}({a})",
        f"{v} {g.pick('>', '==', '<=')} {w}",
        f"torch.{g.pick('maximum', 'minimum')}({v}, {w})",
        f"{v} {g.pick('>> 3', '>> 33', '<< 2', '& 255')}",
        f"{g.constant((5, 2), v)}[{v}.long() % 5]",
    )


def control(g, v):
    t, w = g.renamed(v, "t"), g.variable()
    with g.seeing_only(t):
        kinds = (integers, rearrange) if g.theme == "integers" else (arithmetic, activate, layer, reduce)
        yes, no = (g.pick(*kinds)(g, t) for _ in range(2))
    test = f"{w}.flatten()[{g.pick(0, 1, -1)}] > 0"
    if g.chance(0.3):
        return f"repeat(({w} > 0).sum() % 3, lambda t: {yes}, {v})"
    return f"branch({test}, lambda t: {yes}, lambda t: {no}, {v})"


def look_up(g, v):
    rows = f"{v}.argmax(-1) % 8"
    waves = g.buffer(torch.outer(torch.arange(8.0), torch.logspace(0, -3, 128)).sin())
    return g.pick(f"F.embedding({rows}, {g.constant((8, 128), v)})", f"{waves}[{rows}]")


def write(g, v):
    """A statement, not an expression."""
    index, w = span(g, v), g.variable(like=v)
    return g.pick(
        f"{v}[{index}] = {g.pick(*NUMBERS)}",
        f"{v}[{index}] {g.pick('=', '+=')} {w}[{index}] * 2",
        f"{v}[{index}].{g.pick('relu_()', 'neg_()', 'mul_(2)', 'zero_()')}",
        f"{v}.{g.pick('relu_()', 'add_(1)', 'zero_()')}",
        f"{v}.copy_({w}.sum({g.axis(v)}, True))",
        f"{v}.masked_fill_({w} > 0, 3)",
        f"{v}.index_fill_({g.axis(v)}, {g.buffer(torch.tensor([g.pick(0, -1)]))}, -1)",
    )


def remember(g, v):
    """A statement that updates the state."""
    a, memory = g.axis(v), g.buffers["memory"]
    alike = [w for w in g.variables if w.shape == memory.shape and w.dtype == memory.dtype]
    w = g.pick(*alike[-2:], alike[0]) if alike else f"{v}.mean()"
    return g.pick(
        f"m.memory.copy_({w})",
        f"m.memory.add_({w})",
        f"m.memory.mul_(0.5).add_({w})",
        f"m.memory.copy_(torch.cat([m.memory, {w}], {a}).narrow({a}, 1, m.memory.shape[{a}]))",
        f"m.memory[{g.pick(0, -1)}] = {w}.amax(0)",
    )


def index(g, v):
    """Reads or writes at the places of the call. Writes that may meet in one place add, or write the same."""
    a, at, rows = g.axis(v), g.calls.places, g.pick(2, 3, 5)
    at = g.pick(at, at, at, f"{at}.int()", f"({at}[:1] + torch.arange(2))", f"({at} - 1).abs()")
    two = f"{v}.narrow({a}, 0, 2) * 2"
    spread = f"{at}.long().view({[2 if axis == a else 1 for axis in range(v.rank)]})"
    return g.pick(
        f"{v}.index_select({a}, {at})",
        f"{v}[{':, ' * a}{at}]",
        f"{v}[{at}, {at}.flip(0)]",
        f"{v}.gather({a}, {spread})",
        f"{v}.take_along_dim({spread}.clamp(-(2**30), 2**30), {a})",  # it wraps round, but only within int32
        f"{v}.take({at}.long())",
        f"F.embedding({at}, {g.constant((rows, v.shape[-1]), v)})",
        f"F.one_hot({at}.long(), {rows}).float()",
        f"{v}.index_add({a}, {at}, {two})",
        f"{v}.index_copy({a}, {at}[:1].long(), {v}.narrow({a}, 0, 1) * 2)",
        f"{v}.index_fill({a}, {at}.long(), 3)",
        f"{v}.index_put(({at},), {v}[:2] * 2, accumulate=True)",
        f"{v}.scatter({a}, {spread}, 3)",
        f"{v}.scatter_add({a}, {spread}, {two})",
        f"branch({v}.flatten()[0] > 0, lambda t: t[{at}], lambda t: t[:2] * 2, {v})",
    )


def write_at(g, v):
    """A statement that writes to the state by position, as to a cache."""
    memory, at = g.buffers.get("memory"), g.calls.places
    if memory is None:
        raise ValueError("there is no state")
    a = g.random.randrange(memory.dim())
    return g.pick(
        f"m.memory.index_copy_({a}, {at}[:1] + torch.arange(2), {v}.narrow({a}, 0, 2) * 2)",
        f"m.memory.index_copy_({a}, {at}[:1], {v}.narrow({a}, 0, 1) * 2)",
        f"m.memory[{':, ' * a}{at}[:1]] = {v}.narrow({a}, 0, 1) * 2",
    )


def assertion(g, v):
    """A statement."""
    at, size = g.calls.places, f"{v}.shape[{g.axis(v)}]"
    return g.pick(
        f"torch._assert_async(({v}.abs() < {g.pick(5, 12)}).all())",
        f"torch._assert_async(({v} > 0).any(), 'none is positive')",
        f"torch._assert_async({at}.min() >= 0)",
        f"torch._check({size} {g.pick('<= 10', '>= 4', '!= 7', '% 5 != 3')})",
    )


def guard(g, v):
    """Code that an export keeps one path of."""
    a = g.axis(v)
    size, other = f"{v}.shape[{a}]", f"{v}.shape[{g.axis(v)}]"
    return g.pick(
        f"{v} * 2 if {size} {g.pick('> 4', '< 11', '% 2 == 0', f'>= {other}')} else {v} + 1",
        f"{v}.narrow({a}, 0, min({size}, {g.pick(4, 11)}))",
        f"{v}[{':, ' * a}-{g.pick(4, 11)}:].sum({a})",
        f"{v}.select({a}, {g.pick(3, -4)})",
        f"{v}.squeeze({a})",
        f"{v}.topk(3, {a})[0]",
    )


def count(g, v):
    most = math.prod(v.shape) * 3 // 4 + 1
    return f"at_most({most}, {g.pick(f'{v}[{v} > 0]', f'({v} > 0).nonzero()')}).sum(0)"


def select(g, v):
    """What a mask leaves, which may be nothing, as it is or reduced."""
    width, flat = v.shape[-1], f"{v}.reshape(-1, {v}.shape[-1])"
    test = g.pick(v, *[x for x in g.variables if x.name.startswith("x") and x.shape == v.shape])
    rows = f"{flat}[{test}[..., 0].flatten() > 0]"
    selected = g.pick(
        f"{v}[{test} > 0]",
        f"{v}.masked_select({test} > 0)",
        f"({test} > 0).nonzero().float()",
        rows,
        f"F.linear({rows}, {g.constant((3, width), v)}, {g.constant((3,), v)})",
        f"{rows}.softmax(-1)",
    )
    selected = g.pick(selected, selected, f"{selected}.tanh()", f"({selected} * 2 + 1)", f"{selected}.cumsum(0)")
    reduction = g.pick("sum()", "sum(0)", "sum(-1)", "mean()", "mean(0)", "mean(-1)", "amax(0)", "argmax(0)", "prod(0)")
    return g.pick(
        selected,
        *[f"{selected}.{reduction}"] * 4,
        f"({selected} > 1).{g.pick('any', 'all')}()",
        f"torch.cat([{selected}.flatten(), {v}.flatten()])",
    )
