"""Three calls that would fail at run time, and that a type checker finds first."""

from geometry import Point, area

area(3, "4")
area(3, 4, zoom=2)
Point(1, 2).x = 5
