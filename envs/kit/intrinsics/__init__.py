"""Operations that Numba lacks, written as LLVM code. With `jit`, this is all that leans on Numba's insides."""
