pass = {
  name = "replace-input-pipeline", title = "Replace the input pipeline by placeholders",
  summary = "Replace a queue, a dataset, a parser of Examples or a DecodeWav by one placeholder per tensor, and remove "
    .. "what filled it.",
  exactness = "conditional",
  condition = "the host feeds what the pipeline produced, preprocessing included",
  models = "tensorflow",
  repairs = { "input-pipeline/pipeline" },
  replaces = { "pipeline_read" },
  parameters = {
    { name = "sample_rate", kind = "number", help = "of the samples that replace a DecodeWav; by default 16000" },
  },
}

local DECODERS = { "DecodeWav", "ParseExample", "ParseExampleV2", "ParseSingleExample" }
local USUAL_SAMPLE_RATE = 16000

local function attrs_for(tensor)
  return { dtype = tensor.dtype, shape = tensor.shape or "?" }
end

-- A signature names the outputs of this node, so they have to stay.
local function replace_in_signature(graph, read, outputs)
  local placeholders, dtypes, last_taken = {}, {}, 0
  for _, use in ipairs(read:uses()) do
    last_taken = math.max(last_taken, use.output)
  end
  if last_taken == 0 then
    return read:become("Placeholder", {}, attrs_for(outputs[1]))
  end
  for position, tensor in ipairs(outputs) do
    dtypes[position] = tensor.dtype
    placeholders[position] = graph:add(read.name .. "_" .. tensor.index, "Placeholder", {}, attrs_for(tensor))
  end
  read:become("IdentityN", placeholders, { T = dtypes })
end

local function replace(graph, read)
  local outputs = read:outputs()
  for _, use in ipairs(read:uses()) do
    if not use.input then
      use.node:remove_control(read)
    end
  end
  if #outputs > 1 and read.is_public then
    return replace_in_signature(graph, read, outputs)
  end
  for _, tensor in ipairs(outputs) do
    local attrs = attrs_for(tensor)
    if #outputs == 1 then
      read:become("Placeholder", {}, attrs)
    elseif #tensor:uses() > 0 then
      local placeholder = graph:add(read.name .. "_" .. tensor.index, "Placeholder", {}, attrs)
      tensor:replace_with(placeholder)
      print(tensor.name .. " is now fed as " .. placeholder.name)
    end
  end
end

local function strings_in(tensors)
  local all = {}
  for _, tensor in ipairs(tensors) do
    lib.append(all, lib.constant_values(tensor) or decline("the keys in " .. tensor.name .. " are not constant"))
  end
  return all
end

-- The keys of its sparse, dense and ragged features.
local function keys_of(parser)
  local inputs = parser:inputs()
  if parser.op == "ParseSingleExample" then
    return parser:attr("sparse_keys"), parser:attr("dense_keys"), {}
  elseif parser.op == "ParseExampleV2" then
    return strings_in({ inputs[3] }), strings_in({ inputs[4] }), strings_in({ inputs[5] })
  end
  local last_sparse = 2 + parser:attr("Nsparse")
  return strings_in({ table.unpack(inputs, 3, last_sparse) }),
    strings_in({ table.unpack(inputs, last_sparse + 1, last_sparse + parser:attr("Ndense")) }), {}
end

-- For each output: its name, and the default of a dense feature. The defaults are the last inputs.
local function features_of(parser)
  local features, inputs, sparse, dense, ragged = {}, parser:inputs(), keys_of(parser)
  for _, group in ipairs({ { sparse, "/indices" }, { sparse, "/values" }, { sparse, "/dense_shape" }, { dense, "" },
    { ragged, "/values" }, { ragged, "/row_splits" } }) do
    for position, key in ipairs(group[1]) do
      local default = group[1] == dense and inputs[#inputs - #dense + position]
      table.insert(features, { name = key .. group[2], default = default })
    end
  end
  return features
end

local function feed_feature(graph, tensor, feature)
  local name = feature.name:gsub("[^%w_./-]", "_"):gsub("^[^%w.]", "x%0")
  local namesake = graph:find(name)
  local placeholder = graph:add(name, "Placeholder", {}, attrs_for(tensor))
  if namesake and not namesake.is_public and not namesake:is("variable") then
    local spare = placeholder.name
    placeholder.name = spare .. "/fed"
    namesake.name = spare
    placeholder.name = name
  end
  tensor:replace_with(placeholder)
  local default = feature.default and lib.constant_values(feature.default) or {}
  local line = ("The feature %s is now fed as %s"):format(feature.name, placeholder.name)
  if #default > 0 then
    line = ("%s; where it is missing, feed its default %s%s"):format(line, default[1], #default > 1 and ", ..." or "")
  end
  print(line)
end

local function replace_parser(graph, parser)
  if parser.is_public then
    decline("the host knows the outputs of " .. parser.name .. " by their names")
  end
  for position, feature in ipairs(features_of(parser)) do
    if #parser:output(position - 1):uses() > 0 then
      feed_feature(graph, parser:output(position - 1), feature)
    end
  end
end

local function replace_wav(graph, decoder, rate)
  local samples, file_rate = decoder:output(0), decoder:output(1)
  if #file_rate:uses() > 0 then
    file_rate:replace_with(graph:constant(decoder.name .. "/sample_rate", "int32", {}, rate))
    print(("The sample rate is fixed at %d Hz; for another, give replace-input-pipeline:sample_rate=RATE"):format(rate))
  end
  for _, control in ipairs(decoder:controls()) do
    decoder:remove_control(control)
  end
  decoder:become("Placeholder", {}, attrs_for(samples))
  decoder:set_attr("_output_shapes", nil)
  print(decoder.name .. " is now fed, as [samples, channels] from -1 to 1")
end

local function require_unguarded(node)
  if node.is_guarded then
    decline(node.name .. " lies in a loop or a branch, and a placeholder has one value per run")
  end
end

local function replace_decoders(graph, parameters)
  local function has_decoder(each) return each.is_function and #each:nodes(table.unpack(DECODERS)) > 0 end
  if lib.any(lib.called_graphs(graph), has_decoder) then
    lib.inline_calls(graph)
  end
  local decoders, outputs, cuts = graph:nodes(table.unpack(DECODERS)), graph:outputs(), {}
  if #decoders == 0 or #outputs == 0 then
    decline("no outputs were found that read from a queue, a dataset, a parser of Examples or a DecodeWav")
  end
  for _, decoder in ipairs(decoders) do
    require_unguarded(decoder)
    lib.append(cuts, decoder:outputs())
  end
  lib.cut_out(graph, cuts, outputs, function()
    for _, decoder in ipairs(decoders) do
      if decoder.op == "DecodeWav" then
        replace_wav(graph, decoder, parameters.sample_rate or USUAL_SAMPLE_RATE)
      else
        replace_parser(graph, decoder)
      end
    end
  end)
end

function run(graph, parameters)
  local reads = graph:nodes_that_are("pipeline_read")
  if #reads == 0 or #graph:outputs() == 0 then
    return replace_decoders(graph, parameters)
  end
  for _, read in ipairs(reads) do
    require_unguarded(read)
    replace(graph, read)
  end
  graph:keep_only(graph:outputs())
end
