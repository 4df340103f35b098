#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analyser/ir.hpp"

namespace clutil::analyser {

/// Makes the nodes and sites of a summary. Equal expressions are one node, and so are equivalent
/// conditions: they are reduced, ordered binary decision diagrams, after Bryant (1986).
class Expressions {
 public:
  Expressions();

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<Site>& sites() const { return sites_; }
  SiteId AddSite(Site site);

  NodeId Constant(int64_t value, unsigned bits);
  std::optional<int64_t> ValueOf(NodeId id) const;
  /// A node with no operands. With one bit, the condition that it holds.
  NodeId Leaf(Op op, unsigned bits, int64_t value, LoopId loop = kNoLoop);
  /// A value, or with one bit a condition, that has nothing to do with any other.
  NodeId Unknown(unsigned bits, Site why, LoopId loop);
  NodeId Resize(NodeId operand, unsigned bits, bool is_signed);
  NodeId Factor24(NodeId operand, bool is_signed);
  /// Arithmetic, or a comparison.
  NodeId Binary(Op op, NodeId a, NodeId b);
  NodeId Select(NodeId condition, NodeId then, NodeId otherwise);

  NodeId Not(NodeId a) { return Select(a, kFalse, kTrue); }
  NodeId And(NodeId a, NodeId b) { return Select(a, b, kFalse); }
  NodeId Or(NodeId a, NodeId b) { return Select(a, kTrue, b); }
  /// A simpler condition that is the same wherever `given` holds, after Coudert and Madre (1990).
  NodeId Restrict(NodeId condition, NodeId given);
  /// That the condition holds for all outcomes of the tests that are `dropped`, or else for some.
  NodeId Quantify(NodeId condition, bool for_all, const std::function<bool(NodeId)>& dropped);
  /// With other nodes in place of some. `replace` gives nothing for a node whose operands it is to
  /// be asked about.
  NodeId Substitute(NodeId id, const std::function<std::optional<NodeId>(NodeId)>& replace);
  std::set<NodeId> TestsIn(NodeId condition) const;
  /// The `kUnknown`s that a node is made of.
  const std::set<NodeId>& UnknownsIn(NodeId id);
  uint32_t DepthOf(NodeId id) const { return depths_[id]; }

  /// Appends a node and all that it needs to `nodes`, once. Returns its place there.
  NodeId Export(NodeId id, std::vector<Node>& nodes);

 private:
  NodeId Intern(Node node);
  NodeId Branch(NodeId test, NodeId then, NodeId otherwise);
  NodeId IfThenElse(NodeId condition, NodeId then, NodeId otherwise);
  NodeId FirstTest(NodeId condition) const;
  NodeId Given(NodeId condition, NodeId test, bool outcome) const;
  std::optional<NodeId> AsFlag(NodeId id) const;
  std::optional<NodeId> Fold(Op op, NodeId a, NodeId b);

  std::vector<Node> nodes_;
  std::vector<uint32_t> depths_;
  std::vector<Site> sites_{1};
  std::map<Node, NodeId> ids_;
  std::map<std::array<NodeId, 3>, NodeId> selected_;
  std::map<std::array<NodeId, 2>, NodeId> restricted_;
  std::map<NodeId, std::set<NodeId>> unknowns_;
  std::map<NodeId, NodeId> exported_;
};

}  // namespace clutil::analyser
