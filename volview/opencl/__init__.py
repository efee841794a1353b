"""Finding an OpenCL device, compiling the kernels for it, and the structs that both sides share."""
