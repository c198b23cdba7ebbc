-- More of `lib`: which recurrent layers TensorFlow Lite has one op for.

local host = ...
local lib = host.exports.lib

local function why_not_cell(found, cell)
  local parameters = cell.parameters
  if parameters.activation ~= "tanh" or parameters.recurrent_activation ~= "sigmoid" then
    return "has other activations than tanh and sigmoid"
  elseif parameters.clip then
    return "clips its cell state"
  elseif cell.initial_h or cell.initial_c then
    return "starts from a state other than zeros"
  end
  local uses, is_fetched = lib.consumers(cell.final_c or found.node:output(0))
  local function is_outside(use) return not lib.contains(found.nodes, use.node) end
  return cell.final_c and (is_fetched or lib.any(uses, is_outside)) and "gives out its cell state" or nil
end

-- Nil for an LSTM that `fuse-rnns` takes, once its batch is fixed.
function lib.why_not_fused(found)
  local x = found.inputs.x or found.inputs.steps[1]
  if found.inputs.mask or found.inputs.lengths then
    return "is masked"
  elseif x.dtype ~= "float32" then
    return "computes in " .. (x.dtype or "an unknown dtype")
  elseif found.node.is_guarded or lib.loop_with_body(found.node.graph) then
    return "lies in a loop or a branch"
  end
  for _, cell in ipairs(found.cells) do
    local reason = why_not_cell(found, cell)
    if reason then
      return reason
    end
  end
end
