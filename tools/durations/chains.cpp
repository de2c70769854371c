#include "tools/durations/chains.h"

#include <span>

namespace clwitness::durations {
namespace {

// More than the ends of commands, which overlap on many devices that run one at a time.
bool has_overlapping_work(const BusyStretch& stretch) {
  double total = 0;
  double overlap = 0;
  const Launch* latest = nullptr;
  for (const Launch& launch : stretch.launches()) {
    const std::int64_t lead = latest != nullptr ? -gap_between(*latest, launch) : 0;
    total += static_cast<double>(launch.duration);
    overlap += static_cast<double>(std::clamp<std::int64_t>(lead, 0, launch.duration));
    if (lead <= launch.duration) latest = &launch;
  }
  return 16 * overlap > total;
}

}  // namespace

void Chains::add(const BusyStretch& stretch) {
  concurrent_ = concurrent_ || (!stretch.has_one_queue() && has_overlapping_work(stretch));
  memberships_.resize(bounds_.size());
  for (const Launch& launch : stretch.launches()) {
    if (Chain* chain = chain_for(launch)) {
      extend(*chain, launch);
    } else {
      open(launch);
    }
  }
}

void Chains::keep_open() {
  for (Chain& chain : std::span(chains_).first(used_)) {
    chain.kept = *chain.last;
    chain.last = &chain.kept;
  }
}

void Chains::close_all() {
  for (Chain& chain : std::span(chains_).first(used_)) close(chain);
  used_ = 0;
}

// The chain that ended closest before the launch, among those that it can have waited for.
Chains::Chain* Chains::chain_for(const Launch& launch) {
  Chain* best = nullptr;
  std::int64_t best_gap = INT64_MAX;
  for (Chain& chain : std::span(chains_).first(used_)) {
    if (launch.ready >= chain.done) continue;
    const Launch& last = *chain.last;
    std::int64_t gap = gap_between(last, launch);
    if (follows_on_queue(last, launch)) {
      if (gap <= launch.duration / 16) return &chain;
    } else if (concurrent_ || gap < -std::min(last.duration, launch.duration) / 32 ||
               gap > launch.done - last.ready) {
      continue;
    }
    gap = std::abs(gap);
    if (gap < best_gap) std::tie(best, best_gap) = std::pair(&chain, gap);
  }
  return best;
}

void Chains::open(const Launch& launch) {
  // Reusing a chain that is over keeps the search short.
  const auto open_chains = std::span(chains_).first(used_);
  Chain* chain = std::to_address(std::ranges::min_element(open_chains, {}, &Chain::done));
  if (used_ == kMaxOpen || (used_ > 0 && chain->done <= launch.ready)) {
    close(*chain);
  } else {
    chain = &chains_[used_++];
  }
  chain->last = &launch;
  chain->before = chain->warm_before = 0;
  chain->ready = launch.ready;
  chain->done = launch.done;
  chain->start = launch.start;
  chain->span = launch.duration;
  const HostTime started = std::max(launch.returned, launch.entered + launch.since_queued);
  chain->warm_up = launch.first ? started - launch.ready : 0;
  chain->inferred = false;
}

void Chains::extend(Chain& chain, const Launch& launch) {
  const Launch& last = *chain.last;
  const std::int64_t signed_gap = gap_between(last, launch);
  const bool same_row = &last.row() == &launch.row();
  if (last.queue != launch.queue || !launch.in_order) {
    chain.inferred = true;
  } else if (signed_gap < 0) {
    bounds_[launch.row().index].overlap +=
        static_cast<double>(std::min(-signed_gap, launch.duration));
    if (!same_row) {
      bounds_[last.row().index].overlap +=
          static_cast<double>(std::min(-signed_gap, last.duration));
    }
  }

  // The gap before a first launch may hold a compiler's time, so it shows nothing of either side.
  const auto gap = static_cast<double>(std::max<std::int64_t>(signed_gap, 0));
  const bool aside = last.first || launch.first;
  charge_last(chain, gap, aside);
  chain.before = same_row ? 0 : gap;
  chain.warm_before = same_row && !aside ? 0 : gap;
  chain.last = &launch;
  chain.ready = std::min(chain.ready, launch.ready);
  chain.done = std::max(chain.done, launch.done);
  chain.span = std::max(chain.span, span_ns(chain.start, launch.end, launch.row().unit));
}

void Chains::charge_last(Chain& chain, double after, bool aside) {
  const std::size_t row = chain.last->row().index;
  const std::uint32_t bit = 1U << (&chain - chains_.data());
  Membership& membership = memberships_[row];
  if ((membership.any & bit) == 0) chain.rows.push_back(row);
  membership.any |= bit;
  bounds_[row].all.add(*chain.last, chain.before + after);
  if (aside) return;
  membership.warm |= bit;
  bounds_[row].warm.add(*chain.last, chain.warm_before + after);
}

void Chains::close(Chain& chain) {
  charge_last(chain, 0, chain.last->first);
  const std::uint32_t bit = 1U << (&chain - chains_.data());
  const auto window = static_cast<double>(chain.done - chain.ready);
  const double outside = std::max(window - static_cast<double>(chain.span), 0.0);
  const double overfill = static_cast<double>(chain.span) - window * (1 + kHonestDrift);
  const double warm_outside =
      outside - std::clamp(static_cast<double>(chain.warm_up), 0.0, outside);
  for (const std::size_t row : chain.rows) {
    Membership& membership = memberships_[row];
    bounds_[row].all.room += outside;
    bounds_[row].overfill += std::max(overfill, 0.0);
    if ((membership.warm & bit) != 0) bounds_[row].warm.room += warm_outside;
    bounds_[row].inferred |= chain.inferred;
    membership = {membership.any & ~bit, membership.warm & ~bit};
  }
  chain.rows.clear();
}

}  // namespace clwitness::durations
