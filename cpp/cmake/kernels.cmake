# The warp kernel, compiled once for each instruction set.
