// Which sanitizer the library is built with.
#pragma once

#ifdef __has_feature
#define FILCH_TSAN __has_feature(thread_sanitizer)
#define FILCH_ASAN __has_feature(address_sanitizer)
#else
#define FILCH_TSAN __SANITIZE_THREAD__
#define FILCH_ASAN __SANITIZE_ADDRESS__
#endif
