#include <filch/detail/unwinding.hpp>

#include <exception>
#include <utility>

namespace filch::detail {
namespace {

constinit thread_local int ignored_exceptions = 0;

}  // namespace

FreshStart::FreshStart() noexcept : outer_(std::exchange(ignored_exceptions, std::uncaught_exceptions())) {}
FreshStart::~FreshStart() { ignored_exceptions = outer_; }

bool is_unwinding() noexcept { return std::uncaught_exceptions() > ignored_exceptions; }

}  // namespace filch::detail
