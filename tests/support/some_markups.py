"""One markup of each kind, in the plane z = 0."""

import volview as vv

EVERY_KIND = (
    vv.Landmark(points=[(-20, 20, 0)], name='Apex, "left" é'),
    vv.Landmark(points=[(-20, 10, 0)], visible=False),
    vv.Note(points=[(0, 25, 0)], name="Two\nrows", color=(0, 0, 1)),
    vv.Arrow(points=[(10, 10, 0), (20, 20, 0)], name="Here"),
    vv.Ruler(points=[(-15, -20, 0), (15, -20, 0)], color=(1, 0, 0)),
    vv.Angle(points=[(-10, 0, 0), (-20, 0, 0), (-12, 8, 0)], visible=False),
    vv.Curve(points=[(0, 0, 0), (5, 5, 0), (10, 0, 0)], name="Aorta"),
    vv.Curve(points=[(0, -5, 0), (5, 0, 0), (10, -5, 0)], is_smooth=False),
    vv.Polygon(points=[(-20, -15, 0), (-10, -15, 0), (-10, -5, 0), (-20, -5, 0)]),
    vv.Circle(center=(20, -10, 0), radius=4, normal=(0, 0, -2)),
    vv.Sphere(center=(20, 3, 0), radius=3, name="Node"),
)
