#include "timer_queue.hpp"

#include <filch/detail/backlog.hpp>

namespace filch::detail {
namespace {

using std::chrono::nanoseconds;

constexpr std::array timelines{Timeline::steady, Timeline::wall};

/// How many entries one call may clear out, so that none holds the lock for long.
constexpr std::size_t batch = 256;

// A state's fields can straddle two cache lines.
void prefetch(const FutureState* state) {
  __builtin_prefetch(state, 1);
  __builtin_prefetch(reinterpret_cast<const char*>(state) + sizeof(TimerState<void>) - 1, 1);
}

}  // namespace

void TimerQueue::reserve(Timeline timeline) {
  tombstones_.make_room(slots_needed() + 1);
  lane(timeline).heap.reserve();
  ++reserved_;
}

void TimerQueue::unreserve(Timeline timeline) noexcept {
  lane(timeline).heap.unreserve();
  --reserved_;
}

void TimerQueue::add(Ref<FutureState> state, Timer& timer, Moment moment, std::uint64_t ticket) noexcept {
  timer.due = moment.since_epoch;
  timer.timeline = moment.timeline;
  timer.slot = tombstones_.take();
  timer.phase = Timer::Phase::queued;
  Lane& target = lane(moment.timeline);
  target.heap.push({{timer.due, ticket}, {state.leak(), timer.slot}});
  ++target.live;
  --reserved_;
}

void TimerQueue::add(Posts& post, nanoseconds now) noexcept {
  post.front().turn = {now, next_ticket()};
  posts_.splice(posts_.end(), post);
}

bool TimerQueue::is_due(Moment moment) noexcept {
  if (moment.timeline == Timeline::wall) return moment.since_epoch <= time_.now(Timeline::wall);
  if (moment.since_epoch > seen_now_) seen_now_ = time_.now();
  return moment.since_epoch <= seen_now_;
}

[[gnu::noinline]] bool TimerQueue::drop_dead_top(Heap& heap) noexcept {
  for (std::size_t dropped = 0; !heap.empty() && tombstones_.is_dead(heap.top().value.slot); heap.pop()) {
    if (dropped++ == batch) return false;
    tombstones_.give_back(heap.top().value.slot);
  }
  return true;
}

[[gnu::flatten]] bool TimerQueue::take(Work& work, bool is_forced) noexcept {
  Lane* first = nullptr;
  Turn turn = posts_.empty() ? Turn{end_of_time, UINT64_MAX} : posts_.front().turn;
  for (const Timeline timeline : timelines) {
    Lane& candidate = lane(timeline);
    if (candidate.heap.empty()) continue;
    if (tombstones_.is_dead(candidate.heap.top().value.slot)) [[unlikely]] {
      if (!drop_dead_top(candidate.heap)) return false;
      if (candidate.heap.empty()) continue;
    }
    const Turn top = candidate.heap.top().turn;
    const Turn on_steady{time_.on_steady({top.due, timeline}), top.ticket};
    if (on_steady < turn && (is_forced || is_due({top.due, timeline}))) {
      turn = on_steady;
      first = &candidate;
    }
  }
  if (first != nullptr) {
    const Item item = first->heap.top().value;
    Timer& timer = timer_of(*item.state);
    work.timer = withdraw(*item.state, timer, Timer::Phase::taken);
    tombstones_.give_back(item.slot);
    first->heap.pop();
    look_ahead(timer.timeline);
  } else if (!posts_.empty()) {
    work.post.splice(work.post.end(), posts_, posts_.begin());
    if (stale_posts_ != 0 && is_stale(work.post.front().task)) --stale_posts_;
    if (posts_.empty()) stale_posts_ = 0;
  }
  return true;
}

void TimerQueue::look_ahead(Timeline timeline) noexcept {
  constexpr std::uint32_t takes_between_checks = 128;
  Heap& heap = lane(timeline).heap;
  if (heap.empty()) return;
  if (++takes_ % takes_between_checks == 0) heap.line_up(time_.now(timeline));
  prefetch(heap.upcoming().value.state);
}

void TimerQueue::sweep() noexcept {
  for (const Timeline timeline : timelines) {
    if (needs_sweep(timeline)) sweep_lane(lane(timeline));
  }
}

void TimerQueue::shed(Surplus& surplus) noexcept {
  surplus.lines = {lanes_[0].heap.shed_line(), lanes_[1].heap.shed_line()};
  if (slots_needed() == 0 && tombstones_.is_large()) std::swap(tombstones_, surplus.tombstones);
}

// Three entries in four are leaves, so while most are dead, some leaves are. Erasing those needs no sinking.
[[gnu::flatten, gnu::noinline]] void TimerQueue::sweep_lane(Lane& crowded) noexcept {
  Heap& heap = crowded.heap;
  std::size_t leaf = crowded.swept;
  const auto is_dead = [&](std::size_t index) { return tombstones_.is_dead(heap.in_tree(index).value.slot); };
  for (std::size_t looks = 0; looks < batch && heap.tree_size() != 0; ++looks) {
    std::size_t index = heap.tree_size() - 1;
    if (!is_dead(index)) {
      do {
        if (++leaf >= heap.tree_size()) leaf = heap.first_leaf();
      } while (!is_dead(leaf) && ++looks < batch);
      if (looks == batch) break;
      index = leaf;
    }
    tombstones_.give_back(heap.in_tree(index).value.slot);
    heap.erase(index);
  }
  crowded.swept = leaf;
}

void TimerQueue::sweep_posts(Posts& stale) noexcept {
  if (2 * stale_posts_ <= posts_.size()) return;
  for (auto next = posts_.begin(); next != posts_.end();) {
    const auto post = next++;
    if (is_stale(post->task)) stale.splice(stale.end(), posts_, post);
  }
  stale_posts_ = 0;
}

nanoseconds TimerQueue::first_due(Timeline timeline) const noexcept {
  const Heap& heap = lane(timeline).heap;
  return heap.empty() ? end_of_time : heap.top().turn.due;
}

nanoseconds TimerQueue::first_due() const noexcept {
  return std::min(first_due(Timeline::steady), time_.on_steady({first_due(Timeline::wall), Timeline::wall}));
}

bool TimerQueue::has_due_timer() const noexcept {
  return std::ranges::any_of(timelines, [&](Timeline timeline) {
    return !lane(timeline).heap.empty() && first_due(timeline) <= time_.now(timeline);
  });
}

void TimerQueue::list_undue(std::vector<Ref<FutureState>>& timers) const {
  for (const Timeline timeline : timelines) {
    const Heap& heap = lane(timeline).heap;
    const nanoseconds now = time_.now(timeline);
    for (std::size_t index = 0; index < heap.size(); ++index) {
      const Heap::Entry& entry = heap[index];
      if (entry.turn.due <= now || tombstones_.is_dead(entry.value.slot)) continue;
      if (timer_of(*entry.value.state).kind == Timer::Kind::one_shot) timers.emplace_back(entry.value.state);
    }
  }
}

}  // namespace filch::detail
