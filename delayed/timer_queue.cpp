#include "timer_queue.hpp"

namespace filch::detail {
namespace {

using std::chrono::nanoseconds;

constexpr std::array timelines{Timeline::steady, Timeline::wall};

// A state's fields can straddle two cache lines.
void prefetch(const FutureState* state) {
  __builtin_prefetch(state, 1);
  __builtin_prefetch(reinterpret_cast<const char*>(state) + sizeof(TimerState<void>) - 1, 1);
}

}  // namespace

void TimerQueue::reserve(Timeline timeline) {
  lane(timeline).heap.reserve();
  ++reserved_;
}

void TimerQueue::unreserve(Timeline timeline) noexcept {
  lane(timeline).heap.unreserve();
  --reserved_;
}

void TimerQueue::add(Ref<FutureState> state, Moment moment, std::uint64_t ticket) noexcept {
  Timer& timer = timer_of(*state);
  timer.due = std::max(moment.since_epoch, {});
  timer.timeline = moment.timeline;
  timer.stamp = static_cast<std::uint32_t>(ticket);
  timer.phase = Timer::Phase::queued;
  Lane& target = lane(moment.timeline);
  target.heap.push({{timer.due, ticket}, state.leak()});
  ++target.live;
  --reserved_;
}

void TimerQueue::withdraw(Timer& timer, Timer::Phase next) noexcept {
  timer.phase = next;
  --lane(timer.timeline).live;
}

void TimerQueue::add(Posts& post, nanoseconds now) noexcept {
  post.front().turn = {now, next_ticket()};
  posts_.splice(posts_.end(), post);
}

bool TimerQueue::is_live(const Heap::Entry& entry, Timeline timeline) noexcept {
  const Timer& timer = timer_of(*entry.value);
  return timer.phase == Timer::Phase::queued && timer.due == entry.turn.due &&
         timer.stamp == static_cast<std::uint32_t>(entry.turn.ticket) && timer.timeline == timeline;
}

bool TimerQueue::is_due(Moment moment) noexcept {
  if (moment.timeline == Timeline::wall) return moment.since_epoch <= time_.now(Timeline::wall);
  if (moment.since_epoch > seen_now_) seen_now_ = time_.now();
  return moment.since_epoch <= seen_now_;
}

bool TimerQueue::drop_dead_top(Timeline timeline, Litter& litter) noexcept {
  Heap& heap = lane(timeline).heap;
  for (; !heap.empty() && !is_live(heap.top(), timeline); heap.pop()) {
    if (litter.room() == 0) return false;
    litter.add(heap.top().value);
  }
  return true;
}

void TimerQueue::take(Work& work, Litter& litter, bool is_forced) noexcept {
  Lane* first = nullptr;
  Turn turn = posts_.empty() ? Turn{end_of_time, UINT64_MAX} : posts_.front().turn;
  for (const Timeline timeline : timelines) {
    Lane& candidate = lane(timeline);
    if (!drop_dead_top(timeline, litter)) return;
    if (candidate.heap.empty()) continue;
    const Turn top = candidate.heap.top().turn;
    const Turn on_steady{time_.on_steady({top.due, timeline}), top.ticket};
    if (on_steady < turn && (is_forced || is_due({top.due, timeline}))) {
      turn = on_steady;
      first = &candidate;
    }
  }
  if (first != nullptr) {
    work.timer = Ref<FutureState>::adopt(first->heap.top().value);
    withdraw(timer_of(*work.timer), Timer::Phase::taken);
    first->heap.pop();
    if (!first->heap.empty()) prefetch(first->heap.top().value);
  } else if (!posts_.empty()) {
    work.post.splice(work.post.end(), posts_, posts_.begin());
    const FutureState* job = TaskAccess::job(work.post.front().task);
    if (stale_posts_ != 0 && job != nullptr && job->is_claimed()) --stale_posts_;
    if (posts_.empty()) stale_posts_ = 0;
  }
}

void TimerQueue::sweep(Litter& litter) noexcept {
  for (const Timeline timeline : timelines) {
    if (lane(timeline).heap.size() > 2 * lane(timeline).live) sweep_lane(timeline, litter);
  }
  if (2 * stale_posts_ > posts_.size()) sweep_posts(litter);
}

// It looks at a few entries a call, so that no cancellation holds the lock for long, and goes from the leaves
// up, where erasing is cheapest.
void TimerQueue::sweep_lane(Timeline timeline, Litter& litter) noexcept {
  Heap& heap = lane(timeline).heap;
  std::size_t& unswept = lane(timeline).unswept;
  if (unswept == 0 || unswept > heap.size()) unswept = heap.size();
  const std::size_t stop = unswept - std::min(unswept, litter.room());
  for (std::size_t index = unswept; index > stop; --index) prefetch(heap[index - 1].value);
  for (; unswept > stop; --unswept) {
    if (is_live(heap[unswept - 1], timeline)) continue;
    litter.add(heap[unswept - 1].value);
    heap.erase(unswept - 1);
  }
}

void TimerQueue::sweep_posts(Litter& litter) noexcept {
  for (auto next = posts_.begin(); next != posts_.end();) {
    const auto post = next++;
    const FutureState* job = TaskAccess::job(post->task);
    if (job != nullptr && job->is_claimed()) litter.posts.splice(litter.posts.end(), posts_, post);
  }
  stale_posts_ = 0;
}

nanoseconds TimerQueue::first_due(Timeline timeline) const noexcept {
  const Heap& heap = lane(timeline).heap;
  return heap.empty() ? end_of_time : heap.top().turn.due;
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
      if (entry.turn.due > now && is_live(entry, timeline) &&
          timer_of(*entry.value).kind == Timer::Kind::one_shot) {
        timers.emplace_back(entry.value);
      }
    }
  }
}

}  // namespace filch::detail
