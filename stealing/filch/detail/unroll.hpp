// FILCH_UNROLL(n) unrolls the next loop under GCC. Clang unrolls by itself, and warns when it cannot obey.
#pragma once

#ifdef __clang__
#define FILCH_UNROLL(times)
#else
#define FILCH_PRAGMA(text) _Pragma(#text)
#define FILCH_UNROLL(times) FILCH_PRAGMA(GCC unroll times)
#endif
