"""From a scene to a picture: what the device keeps of it, what the kernels are told, and their launches."""
