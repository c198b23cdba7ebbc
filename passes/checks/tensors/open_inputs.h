#pragma once

// Inputs with open sizes, and the words with which the user is asked for them.

#include "analysis/analysis.h"

namespace gm {

/// By name, the shapes of the inputs that have an open size or rank, and that an output depends on.
std::map<std::string, Shape> openInputsOf(const Analysis& model);
/// "x=1,-1,3", as --input-shape takes it.
std::string shapeArgument(const std::string& input, const Shape& shape);
/// "--input-shape x=1,SIZE,3" for each, with a batch of 1 and a word for each size that only the user knows.
std::string shapeOptionsFor(const std::map<std::string, Shape>& inputs);
/// A pass that lacks a size ends its reason with "; give the shapes of the model's inputs". This adds the options to
/// give, or takes those words out where no input is open.
void nameOpenInputs(std::vector<std::string>& reasons, const Analysis& model);

} // namespace gm
