// Loss functions.
#pragma once

#include "activations.hpp"
#include "distances.hpp"

namespace lowering::detail::aten {

/// PyTorch's codes for `reduction`.
inline constexpr Int keep_losses = 0, average_losses = 1;

inline Value reduced_loss(const Speller& b, const Formula& losses, Int reduction) {
  if (reduction == keep_losses) return shaped_as_recorded(b, losses);
  return as_recorded(b, reduction == average_losses ? reduced<MeanDim>(losses) : sum(losses));
}

inline Formula weighted(const Formula& x, const OptionalValue& weight) { return weight ? x * *weight : x; }

/// Each loss that compares `self` with `target` takes a few of these.
struct LossArgs {
  Value self, target;
  OptionalValue weight, pos_weight;
  Int reduction = average_losses;
  double beta = 1, delta = 1, margin = 1, p = 1, label_smoothing = 0;
  Int ignore_index = -100;
  bool log_target = false;

  Formula error() const { return real(self) - target; }
};

template <Formula (*loss)(const LossArgs&)>
Value spell_loss(const LossArgs& args, const Speller& b) {
  return reduced_loss(b, loss(args), args.reduction);
}

inline Formula l1_loss(const LossArgs& args) { return abs(args.error()); }
inline Formula mse_loss(const LossArgs& args) { return square(args.error()); }

inline Formula smooth_l1_loss(const LossArgs& args) {
  const Formula gap = abs(args.error());
  return args.beta == 0 ? gap : where(gap < args.beta, square(gap) * (0.5 / args.beta), gap - args.beta / 2);
}

inline Formula huber_loss(const LossArgs& args) {
  const Formula gap = abs(args.error());
  return where(gap < args.delta, square(gap) * 0.5, (gap - args.delta / 2) * args.delta);
}

inline Formula soft_margin_loss(const LossArgs& args) { return -log_sigmoid(real(args.self) * args.target); }

inline Formula hinge_embedding_loss(const LossArgs& args) {
  const Formula x = real(args.self);
  const Formula both = at_least(x, args.margin);  // the sum of the two cases, for any other target
  return where(equal(args.target, 1), x, where(equal(args.target, -1), at_least(args.margin - x, 0), both));
}

inline Formula kl_div(const LossArgs& args) {
  const Formula x = real(args.self), y = real(args.target);
  return args.log_target ? exp(y) * (y - x) : xlogy(y, y) - y * x;
}

inline Formula binary_cross_entropy(const LossArgs& args) {
  constexpr double least_log = -100;
  const Formula x = real(args.self), y = real(args.target);
  return weighted((y - 1) * at_least(log1p(-x), least_log) - y * at_least(log(x), least_log), args.weight);
}

inline Formula binary_cross_entropy_with_logits(const LossArgs& args) {
  const Formula x = real(args.self), y = real(args.target);
  return weighted((y - 1) * log_sigmoid(-x) - weighted(y, args.pos_weight) * log_sigmoid(x), args.weight);
}

/// The classes lie along axis 1, or along the only one. This puts them last.
inline Value classes_last(AnyBuilder b, Value x) { return real(x.rank() < 2 ? x : move_axis(b, x, 1, -1))(b); }

/// `target` holds class numbers. With smoothing, a share of each loss is the mean over all classes.
inline Value negative_log_likelihood(const Speller& b, const LossArgs& args, Value logs) {
  const Value target = reshape(b, cast(b, args.target, DType::Int32), logs.shape().with(logs.rank() - 1, 1));
  const Formula counts = not_equal(target, args.ignore_index);
  const Value label = checked(b, where(counts, target, 0)(b), logs.size(-1));
  const Formula weight = args.weight ? real(gather(b, *args.weight, 0, label)) : cast(counts, logs.dtype());
  Formula likelihood = take_along(b, logs, -1, label) * weight;
  if (args.label_smoothing != 0) {
    const Formula of_all = reduced<MeanDim>(weighted(logs, args.weight), {-1}, true);
    likelihood = likelihood * (1 - args.label_smoothing) + of_all * args.label_smoothing;
  }
  const Formula losses = where(counts, -likelihood, 0);
  if (args.reduction != average_losses) return reduced_loss(b, losses, args.reduction);
  return as_recorded(b, sum(losses) / sum(where(counts, weight, 0)));
}

inline Value spell_cross_entropy(const LossArgs& args, const Speller& b) {
  const Value logs = log_softmax(b, classes_last(b, args.self), -1);
  if (!is_float(args.target.dtype())) return negative_log_likelihood(b, args, logs);
  const Formula floor = cast(args.label_smoothing, logs.dtype()) / logs.size(-1);
  const Formula target = classes_last(b, args.target) * (1 - args.label_smoothing) + floor;
  return reduced_loss(b, -sum(weighted(logs * target, args.weight), {-1}), args.reduction);
}

inline Value spell_multi_margin_loss(const LossArgs& args, const Speller& b) {
  const Value x = real(raise_rank(b, args.self, 2))(b), label = reshape(b, args.target, {x.size(0), 1});
  const Formula shortfall = at_least(args.margin - checked_take_along(b, x, 1, label) + x, 0);
  const Formula terms = where(equal(label, arange(b, x.size(1))), 0, args.p == 1 ? shortfall : square(shortfall));
  const Formula losses = reduced<MeanDim>(terms, {1}, true);
  return reduced_loss(b, args.weight ? losses * gather(b, *args.weight, 0, label) : losses, args.reduction);
}

/// Each row of the target lists classes, up to its first -1.
inline Value spell_multilabel_margin_loss(const LossArgs& args, const Speller& b) {
  const Value x = real(raise_rank(b, args.self, 2))(b), target = reshape(b, args.target, x.shape());
  require_affordable(element_count(x.shape()) * x.size(1));
  const Formula ends_passed = b.make<CumSum>({cast(target < 0, DType::Int32)(b), 1});
  const Value label = where(ends_passed > 0, -1, cast(target, DType::Int32))(b);
  const Value listed = unsqueeze(b, label, 2);  // [row, entry, class]
  const Value score = unsqueeze(b, checked_take_along(b, x, 1, maximum(label, 0)(b)), 2);
  const Formula is_listed = count(equal(listed, arange(b, x.size(1))), {1}, true) > 0;
  const Formula terms = where(listed < 0 || is_listed, 0, at_least(1 - score + unsqueeze(b, x, 1), 0));
  return reduced_loss(b, sum(terms, {1, 2}) / x.size(1), args.reduction);
}

struct PairLossArgs {
  Value input1, input2, target;
  double margin = 0;
  Int reduction = average_losses;
};

inline Value spell_margin_ranking_loss(const PairLossArgs& args, const Speller& b) {
  return reduced_loss(b, at_least(args.margin - (real(args.input1) - args.input2) * args.target, 0), args.reduction);
}

inline Value spell_cosine_embedding_loss(const PairLossArgs& args, const Speller& b) {
  constexpr double eps = 1e-12;
  const Formula x = real(args.input1), y = real(args.input2);
  const auto direction = [&](const Formula& v) { return v / sqrt(sum(square(v), {-1}, true) + eps); };
  const Formula cosine = sum(direction(x) * direction(y), {-1});
  const Formula if_unlike = where(equal(args.target, -1), at_least(cosine - args.margin, 0), 0);
  return reduced_loss(b, where(equal(args.target, 1), 1 - cosine, if_unlike), args.reduction);
}

struct TripletLossArgs {
  Value anchor, positive, negative;
  double margin = 1, p = 2, eps = 1e-6;
  bool swap = false;
  Int reduction = average_losses;
};

inline Value spell_triplet_margin_loss(const TripletLossArgs& args, const Speller& b) {
  const auto between = [&](Value x, Value y) { return pairwise_distance(b, {x, y, args.p, args.eps}); };
  const Formula near = between(args.anchor, args.positive);
  Formula far = between(args.anchor, args.negative);
  if (args.swap) far = minimum(far, between(args.positive, args.negative));
  return reduced_loss(b, at_least(args.margin + near - far, 0), args.reduction);
}

struct PoissonLossArgs {
  Value input, target;
  bool log_input, full;
  double eps;
  Int reduction;
};

inline Value spell_poisson_nll_loss(const PoissonLossArgs& args, const Speller& b) {
  const Formula x = real(args.input), y = real(args.target);
  const Formula losses = args.log_input ? exp(x) - y * x : x - y * log(x + args.eps);
  const Formula stirling = where(y > 1, y * log(y) - y + log(y * (2 * pi)) * 0.5, 0);
  return reduced_loss(b, args.full ? losses + stirling : losses, args.reduction);
}

template <class Deferred = void>
void add_losses(Registry& r) {
  r.add("l1_loss", &spell_loss<l1_loss>);
  r.add("mse_loss", &spell_loss<mse_loss>);
  r.add("smooth_l1_loss", &spell_loss<smooth_l1_loss>);
  r.add("huber_loss", &spell_loss<huber_loss>);
  r.add("soft_margin_loss", &spell_loss<soft_margin_loss>);
  r.add("hinge_embedding_loss", &spell_loss<hinge_embedding_loss>);
  r.add("kl_div", &spell_loss<kl_div>);
  r.add("binary_cross_entropy", &spell_loss<binary_cross_entropy>);
  r.add("binary_cross_entropy_with_logits", &spell_loss<binary_cross_entropy_with_logits>);
  r.add("nll_loss nll_loss2d nll_loss_nd", [](const LossArgs& args, const Speller& b) {
    return negative_log_likelihood(b, args, classes_last(b, args.self));
  });
  r.add("cross_entropy_loss", &spell_cross_entropy);
  r.add("multi_margin_loss", &spell_multi_margin_loss);
  r.add("multilabel_margin_loss", &spell_multilabel_margin_loss);
  r.add("margin_ranking_loss", &spell_margin_ranking_loss);
  r.add("cosine_embedding_loss", &spell_cosine_embedding_loss);
  r.add("triplet_margin_loss", &spell_triplet_margin_loss);
  r.add("poisson_nll_loss", &spell_poisson_nll_loss);
}

}  // namespace lowering::detail::aten
