"""Latency against the store's size, on logarithmic axes, as SVG."""

import math
from collections.abc import Mapping

LEFT, RIGHT, TOP, BOTTOM = 70, 520, 40, 320
COLOURS = "#0072b2", "#56b4e9", "#d55e00", "#009e73", "#777777"


def svg(lines: Mapping[str, Mapping[int, float]]) -> str:
    """Each line gives milliseconds by size."""
    sizes = sorted({size for line in lines.values() for size in line})
    decades = math.ceil(math.log10(max(max(line.values()) for line in lines.values())))

    def x(size: int) -> float:
        span = math.log(sizes[-1] / sizes[0]) or 1
        return round(LEFT + (RIGHT - LEFT) * math.log(size / sizes[0]) / span, 1)

    def y(time: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * math.log10(time) / decades, 1)

    def text(left: float, top: float, words: str, anchor: str, colour: str = "#333") -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = ['<rect x="-15" width="675" height="370" fill="white"/>']
    parts.append(text(LEFT, 22, "One search, with embedding its query", "start"))
    for time in (10**decade for decade in range(decades + 1)):
        parts.append(f'<path d="M{LEFT} {y(time)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(text(LEFT - 8, y(time) + 4, f"{time:,} ms", "end"))
    parts += (text(x(size), BOTTOM + 20, f"{size:,}", "middle") for size in sizes)
    parts.append(text((LEFT + RIGHT) / 2, BOTTOM + 40, "memories", "middle"))
    for (name, line), colour in zip(lines.items(), COLOURS, strict=False):
        points = [(x(size), y(time)) for size, time in sorted(line.items())]
        path = " ".join(f"{left},{top}" for left, top in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += (f'<circle cx="{left}" cy="{top}" r="3" fill="{colour}"/>' for left, top in points)
        parts.append(text(points[-1][0] + 8, points[-1][1] + 4, name, "start", colour))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-15 0 675 370" width="675"'
    return "\n".join([f'{opening} font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])
