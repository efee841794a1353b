"""Movies: motions make a scene for each frame, and `save_movie` renders and encodes them."""
