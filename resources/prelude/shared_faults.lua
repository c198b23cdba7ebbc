-- More of `lib`: ways to declare faults that are alike, and the faults that several consumers have.

local host = ...
local lib = host.exports.lib

-- Returns a function that is used as `fault` is. Its rules are of that group, and have those fields unless they set
-- their own.
function lib.fault_group(group, defaults)
  return function(name)
    return function(rule)
      local whole = { group = group }
      for _, fields in ipairs({ defaults or {}, rule }) do
        for key, value in pairs(fields) do
          whole[key] = value
        end
      end
      return fault(name)(whole)
    end
  end
end

-- Declares two faults, whose `where` returns a source of infinity. NAME-if-fed is a mere warning, since only the host
-- can bring that one about.
function lib.fault_at_infinity(declare, name, rule)
  declare(name) {
    ops = rule.ops,
    where = function(...) return rule.where(...) == "computed" end,
    cause = rule.cause,
    help = "The model itself can make the infinity, by a constant, a Log or a division. " .. rule.help,
    severity = "unknown",
    fix = rule.fix,
  }
  declare(name .. "-if-fed") {
    ops = rule.ops,
    where = function(...) return rule.where(...) == "fed" end,
    cause = rule.cause .. ", which matters if the host feeds such a value",
    help = "An input reaches this node with its infinities. " .. rule.help,
    severity = "warning",
    fix = rule.fix,
  }
end

-- Each takes the consumer's name, and returns the fields of a rule.
lib.faults = {}

function lib.faults.conv3d_stride(consumer)
  return {
    ops = "Conv3D",
    where = function(x, kernel) return lib.least_same_padding(this, x, kernel) < -1 end,
    cause = "TensorFlow and " .. consumer .. " can place the windows of a Conv3D differently where the stride is "
      .. "longer than the kernel",
    help = "SAME then works out a negative padding. Export the layer with padding=VALID.",
    severity = "unknown",
  }
end

function lib.faults.input_of_unknown_rank(consumer)
  return {
    ops = "Placeholder",
    where = function() return #this:uses() > 0 and not this:output(0).shape and this:attr("dtype") ~= "string" end,
    cause = consumer .. " can fail on an input of unknown rank; give its shape",
    help = "Give it with `--input-shape`, or store it with `set-input-shape`.",
    severity = "unknown",
  }
end

-- A softmax takes the maximum from its row, which gives NaN for a row of -inf anyway.
local function only_centres(node, x)
  local difference = lib.only_consumer(node, "^Sub$")
  return difference and lib.source(difference:input(0)) == lib.source(x)
end

-- For fault_at_infinity, in a consumer that starts a maximum from the lowest float.
function lib.faults.infinite_maximum(consumer)
  return {
    ops = "Max Min",
    where = function(x)
      return x.dtype == "float32" and not only_centres(this, x)
        and lib.source_of_infinity(x, this.op == "Max" and -1 or 1)
    end,
    cause = "In " .. consumer .. ", the {op} of nothing but infinities is the last finite float",
    help = "The fix makes such a result infinite again, with a division by zero.",
    fix = function(x, axes)
      local sign, attrs = this.op == "Max" and 1 or -1, { keep_dims = this:attr("keep_dims") }
      local function maximum(of, lowest) return Max(Maximum(of, lowest), axes, attrs) end
      local is_finite = Minimum(x * (sign / 4) + lib.LARGEST_FLOAT / 2, 1)
      return maximum(x * sign, -lib.LARGEST_FLOAT) / Maximum(maximum(is_finite, 0), 0) * sign
    end,
  }
end
