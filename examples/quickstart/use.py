"""Calls the extension through its generated package."""

from geometry import Point, area, centroid

print("area:", area(3, 4), "scaled:", area(3, height=4, scale=2))

middle = centroid([Point(0, 0), Point(x=6, y=8)])
print("centroid:", middle.x, middle.y, "distance:", middle.distance(Point(0, 0)))

try:
    centroid([])
except ValueError as error:
    print("ValueError:", error)
