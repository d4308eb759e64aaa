// What filch asks of Linux beyond sleeping and waking. The calls themselves are all under runtime/os/.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace filch::detail {
class StartGate;
}

namespace filch::detail::os {

/// The calling thread's handle.
std::thread::native_handle_type own_thread() noexcept;

/// The CPUs in the calling thread's affinity mask.
std::vector<int> allowed_cpus();

/// The tightest cgroup CPU quota on this process, in whole CPUs rounded up. Paths are read below `root`.
std::optional<int> cpu_quota(const std::string& root = "");

struct AddressRange {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
  [[nodiscard]] bool contains(const void* object) const noexcept {
    return reinterpret_cast<std::uintptr_t>(object) - low < high - low;
  }
};

/// Where the calling thread's frames deeper than `frame` lie; empty if `frame` is on some other stack.
AddressRange stack_below(const void* frame) noexcept;

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;

/// That many bytes, aligned to their size. Throws std::bad_alloc.
void* map_huge_page();
void unmap_huge_page(void* page) noexcept;

/// Advice about whole pages of the caller's. A refusal costs only time. Pages that are given back lose their
/// contents.
void use_huge_pages(void* pages, std::size_t bytes) noexcept;
void give_back_pages(void* pages, std::size_t bytes) noexcept;

/// Rises by one in the child of every fork().
extern constinit std::uint32_t fork_generation;

/// What a new thread takes from its creator, recorded so that a pool's threads can all take the same.
class Heritage {
 public:
  /// Records the calling thread's.
  Heritage();

  [[nodiscard]] const std::vector<int>& cpus() const { return cpus_; }
  [[nodiscard]] const sigset_t& signal_mask() const { return signal_mask_; }

  /// While one is alive, each Thread that the calling thread starts takes `heritage`, and `gate` is told of
  /// each that it joins.
  class Bequest {
   public:
    Bequest(const Heritage& passed_on, StartGate& start) noexcept;
    Bequest(const Bequest&) = delete;
    Bequest& operator=(const Bequest&) = delete;
    ~Bequest();

    const Heritage& heritage;
    StartGate& gate;

   private:
    const Bequest* outer_;
  };

 private:
  std::vector<int> cpus_;
  sigset_t signal_mask_{};
};

}  // namespace filch::detail::os
