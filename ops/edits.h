#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// Changing a graph. An edit works on a draft, whose results' types may be stale; `rebuilt` makes a graph of
// it.

namespace opsmith {

/// Checks each node that an output needs, infers the types again, and drops the rest. Throws InvalidInput or
/// NoReference.
Graph rebuilt(const Graph& draft);

/// The same, or nothing if the draft breaks a rule or might run into undefined behaviour: an index out of
/// range, an integer divisor of zero.
std::optional<Graph> rebuilt_if_sound(const Graph& draft);

/// In standard operators, writing nothing in place. Throws NoReference.
Graph standardised(const Graph& graph);

/// One node, whose computed operands have become inputs.
Graph node_alone(const Graph& graph, size_t position);

/// A graph's inputs and constants.
struct Leaves {
  std::vector<ValueId> data;
  std::vector<ValueId> parameters;  ///< Those whose contents decide a shape.
};
Leaves leaves_of(const Graph& graph);

/// Whether a node reads the value.
bool is_read(const Graph& graph, ValueId value);

/// Whether two operators come from one file and take the same operands, as the reductions do.
bool are_siblings(std::string_view a, std::string_view b);

/// Turns any value into an input, which holds `contents` if there are any.
void make_input(Graph& draft, ValueId value, std::optional<Tensor> contents);
void make_constant(Graph& draft, ValueId value, Tensor contents);
/// Makes all that used `from` use `to`.
void redirect(Graph& draft, ValueId from, ValueId to);
/// Adds a node of one result before the node at `position`.
ValueId insert_node(Graph& draft, size_t position, std::string op, std::vector<ValueId> operands,
                    Attributes attributes = {});
ValueId add_constant(Graph& draft, Tensor contents);
void add_output(Graph& draft, ValueId value);

/// Calls the inputs x0, x1 and so on, the constants c0, and the results t0.
void name_in_order(Graph& graph);

/// Moves to another opset, where an operand may be an attribute or the other way round.
void set_opset(Graph& draft, int opset);
/// Changes one type into another in the data and in attributes. Values out of its range saturate.
void retype(Graph& draft, const Leaves& leaves, DType from, DType to);

/// Which elements stay when an axis gets shorter.
enum class Keep : uint8_t { first, last };
/// Gives a leaf another shape, lined up at the last axis. Its contents are cut off or repeated. A shape
/// that would add millions of elements is ignored.
void reshape_leaf(Graph& draft, ValueId leaf, const Shape& shape, Keep keep = Keep::first);
/// Changes every axis of the data that has one extent, and the parameters that spell such a shape out.
void resize(Graph& draft, const Leaves& leaves, int64_t from, int64_t to, Keep keep = Keep::first);
/// The extents of the data, each once, largest first.
Ints extents_of(const Graph& graph, const Leaves& leaves);

}  // namespace opsmith
