-- More of `lib`: what an SSD's tail computes. It has too many spellings for a pattern, so the evaluator runs it on
-- chosen boxes and scores: first to read its numbers, and then to hold it against a plain suppression with those.
--
-- A box is { low1, low2, high1, high2 }, where axis 1 is that of the first code. Classes count from 0.

local host = ...
local lib = host.exports.lib

-- The float32 that many steps above a positive one.
function lib.next_float32(number, steps)
  return (string.unpack("f", string.pack("i4", string.unpack("i4", string.pack("f", number)) + steps)))
end

local function is_near(value, wanted, tolerance)
  return value ~= nil and math.abs(value - wanted) <= tolerance
end

-- Takes the rounding out of a factor such as 10 or 300.
local function tidy(number)
  local short = tonumber(("%.4g"):format(number))
  return short and is_near(number, short, 1e-5 * math.abs(number)) and short + 0.0 or number
end

local function repeated(items, times)
  local list, count = {}, #items
  for at = 0, count * times - 1 do
    list[at + 1] = items[at % count + 1]
  end
  return list
end

local function evaluate(tail, wanted, codes, scores, is_unclipped)
  local given = { { tensor = tail.codes, shape = tail.codes.shape, values = codes },
    { tensor = tail.scores, shape = tail.scores.shape, values = scores } }
  for _, clamp in ipairs(is_unclipped and tail.clamps or {}) do
    given[#given + 1] = { tensor = clamp.node, like = clamp.value }
  end
  return tail.graph:evaluate(wanted, given)
end

local function encode(tail, anchor, box, codes)
  for axis = 1, 2 do
    local at = 4 * anchor + axis
    local centre, size = tail.anchors[at], tail.anchors[at + 2]
    codes[at] = ((box[axis] + box[axis + 2]) / 2 - centre) / size * tail.scales[axis]
    codes[at + 2] = math.log((box[axis + 2] - box[axis]) / size) * tail.scales[axis + 2]
  end
end

-- In shares of the image.
local function box_at(tail, centre1, centre2, size1, size2)
  local one, two = table.unpack(tail.extent)
  return { (centre1 - size1 / 2) * one, (centre2 - size2 / 2) * two, (centre1 + size1 / 2) * one,
    (centre2 + size2 / 2) * two }
end

-- Reading the numbers

local function read_limits(tail)
  for _, tests in ipairs({ tail.score_tests, tail.box_tests, tail.clamps }) do
    local limits = {}
    for position, test in ipairs(tests) do
      limits[position] = test.limit
      if test.limit.depends_on_inputs then
        decline(("%s (%s) has a limit that depends on the input"):format(test.node.name, test.node.op))
      end
    end
    for position, result in ipairs(tail.graph:evaluate(limits, {})) do
      tests[position].values = result.values
    end
  end
  for _, test in ipairs(tail.box_tests) do
    if lib.any(test.values, function(value) return value ~= 0 end) then
      decline(test.node.name .. " filters boxes by their size or place, which the layer cannot")
    end
  end
end

local function raise_threshold(tail, limit, is_strict)
  if limit > 0 or limit == 0 and is_strict then
    tail.least_score = math.max(tail.least_score, is_strict and lib.next_float32(math.abs(limit), 1) or limit)
  end
end

local function read_score_tests(tail)
  for _, test in ipairs(tail.score_tests) do
    local op = test.node.op
    for _, limit in ipairs(test.values) do
      if op:find(test.side == 0 and "^Greater" or "^Less") then
        raise_threshold(tail, limit, not op:find("Equal"))
      elseif limit > 0 then
        decline(("%s (%s) tests the scores otherwise than for a threshold"):format(test.node.name, op))
      end
    end
  end
end

-- Of the boxes as they reach the first suppression, but unclipped: the centres and sizes.
local function decoded(tail, code)
  local codes = #code == 4 and repeated(code, tail.anchor_count) or code
  local boxes = evaluate(tail, { tail.suppressions[1]:input(0) }, codes, 1, true)[1].values
  if #boxes ~= 4 * tail.anchor_count then
    decline(("%d boxes reach the suppression, and not one for each of its %d anchors")
      :format(#boxes // 4, tail.anchor_count))
  end
  for at = 1, #boxes, 4 do
    local low1, low2, high1, high2 = table.unpack(boxes, at, at + 3)
    if tail.is_swapped then
      low1, low2, high1, high2 = low2, low1, high2, high1
    end
    boxes[at], boxes[at + 1], boxes[at + 2], boxes[at + 3] = (low1 + high1) / 2, (low2 + high2) / 2, high1 - low1,
      high2 - low2
  end
  return boxes
end

local function read_decoding(tail)
  local count = tail.anchor_count
  tail.is_swapped = decoded(tail, { 1, 0, 0, 0 })[1] == decoded(tail, { 0, 0, 0, 0 })[1]
  local anchors, moved = decoded(tail, { 0, 0, 0, 0 }), decoded(tail, { 4, 4, 2, 2 })
  tail.anchors, tail.scales, tail.extent = anchors, {}, {}
  for axis = 1, 2 do
    local centres, sizes, shift, grown = 0, 0, 0, 0
    for at = axis, 4 * count, 4 do
      centres, sizes = centres + anchors[at], sizes + anchors[at + 2]
      shift, grown = shift + moved[at] - anchors[at], grown + moved[at + 2]
    end
    tail.extent[axis] = 2 * centres / count
    tail.scales[axis], tail.scales[axis + 2] = tidy(4 * sizes / shift), tidy(2 / math.log(grown / sizes))
  end
  local codes = {}
  for at = 1, 4 * count do
    codes[at] = (tail.random() * 4 - 2) * tail.scales[(at - 1) % 4 + 1]
  end
  local boxes = decoded(tail, codes)
  for at = 0, 4 * count - 1 do
    local size, code = anchors[at - at % 4 + at % 2 + 3], codes[at + 1] / tail.scales[at % 4 + 1]
    local wanted = at % 4 < 2 and anchors[at + 1] + code * size or math.exp(code) * size
    if not (size > 0 and tail.extent[at % 2 + 1] > 0 and is_near(boxes[at + 1], wanted, 1e-3 * size)) then
      decline("its boxes are not decoded as an SSD's are, from two codes for the centre and then two for the size")
    end
  end
end

-- Every class of every anchor is a candidate, and its score tells its column.
local STEP = 2 ^ -22
local function run_on_all(tail, wanted, box_of)
  local codes, row = {}, {}
  for anchor = 0, tail.anchor_count - 1 do
    encode(tail, anchor, box_of(anchor), codes)
  end
  for column = 1, tail.column_count do
    row[column] = 1 - column * STEP
  end
  return evaluate(tail, wanted, codes, repeated(row, tail.anchor_count))
end

local function apart(tail)
  local side = math.ceil(math.sqrt(tail.anchor_count))
  return function(anchor)
    return box_at(tail, 0.3 + 0.4 * (anchor // side) / side, 0.3 + 0.4 * (anchor % side) / side, 0.2 / side, 0.2 / side)
  end
end

local function read_suppressions(tail)
  local wanted, places, columns, settings = {}, {}, {}, nil
  for position, node in ipairs(tail.suppressions) do
    places[position] = #wanted
    lib.append(wanted, { table.unpack(node:inputs(), 2) })
  end
  local results = run_on_all(tail, wanted, apart(tail))
  for position, node in ipairs(tail.suppressions) do
    local scores, named = results[places[position] + 1].values, { iou_threshold = node:attr("iou_threshold") }
    for slot, input in ipairs(tail.graph:signature(node.op, true).inputs) do
      named[input.name] = slot > 2 and results[places[position] + slot - 1].values[1] or nil
    end
    if (named.soft_nms_sigma or 0) ~= 0 then
      decline(node.name .. " is a soft suppression, which the layer cannot do")
    elseif #scores == 0 or #scores % tail.anchor_count ~= 0 then
      decline(node.name .. " gets only some of the anchors, where the layer takes all")
    end
    for column = 1, #scores // tail.anchor_count do
      table.insert(columns, math.floor((1 - scores[column]) / STEP + 0.5) - 1)
    end
    local own = { named.max_output_size or named.max_output_size_per_class, named.iou_threshold,
      named.score_threshold or -1 }
    settings = settings or own
    if not lib.equal(own, settings) then
      decline(node.name .. " has other limits than the first class, where the layer has one set for all")
    end
  end
  table.sort(columns)
  for position, column in ipairs(columns) do
    if column ~= columns[1] + position - 1 or column < 0 or column >= tail.column_count then
      decline("its suppressions do not take one column of the scores each, unchanged and without a gap")
    end
  end
  tail.first_column, tail.class_count = columns[1], #columns
  tail.per_class, tail.overlap = math.min(math.floor(settings[1]), tail.anchor_count), settings[2]
  raise_threshold(tail, settings[3], true)
end

-- What the layer computes

local function clipped(tail, box)
  local result = {}
  for at, value in ipairs(box) do
    result[at] = tail.window and math.max(0, math.min(tail.window[(at - 1) % 2 + 1], value)) or value
  end
  return result
end

local function area(box) return math.max(box[3] - box[1], 0) * math.max(box[4] - box[2], 0) end

local function overlap(one, other)
  local shared = area({ math.max(one[1], other[1]), math.max(one[2], other[2]), math.min(one[3], other[3]),
    math.min(one[4], other[4]) })
  return shared > 0 and shared / (area(one) + area(other) - shared) or 0
end

-- The candidates come with falling scores.
local function detect(tail, candidates)
  local detections, kept = {}, {}
  for _, candidate in ipairs(candidates) do
    local shown, rivals = clipped(tail, candidate.box), kept[candidate.class] or {}
    local box = tail.clips_first and shown or candidate.box
    if candidate.score >= tail.least_score and #rivals < tail.per_class and #detections < (tail.total or math.huge)
      and not (tail.drops_empty and area(shown) == 0)
      and not lib.any(rivals, function(rival) return overlap(box, rival) > tail.overlap end) then
      rivals[#rivals + 1], kept[candidate.class] = box, rivals
      table.insert(detections, { score = candidate.score, class = candidate.class, table.unpack(shown) })
    end
  end
  return detections
end

local function probe(tail, candidates)
  local codes = repeated({ 0 }, 4 * tail.anchor_count)
  local scores = repeated({ tail.least_score > 0 and 0 or -math.huge }, tail.anchor_count * tail.column_count)
  for _, candidate in ipairs(candidates) do
    encode(tail, candidate.anchor, candidate.box, codes)
    scores[candidate.anchor * tail.column_count + tail.first_column + candidate.class + 1] = candidate.score
  end
  return { candidates = candidates, results = evaluate(tail, tail.outputs, codes, scores) }
end

-- Gives the candidates falling scores above the threshold.
local function ranked(tail, candidates)
  for position, candidate in ipairs(candidates) do
    candidate.score = lib.to_float32(1 - (1 - tail.least_score) * position / (#candidates + 1))
  end
  return candidates
end

-- Boxes that overlap, in up to three classes. `spread` is how far their centres lie apart.
local function crowd(tail, spread, smallest)
  local candidates, random = {}, tail.random
  local count = math.min(tail.anchor_count, 40)
  local classes = { 0, tail.class_count // 2, tail.class_count - 1 }
  for nth = 0, count - 1 do
    local box = box_at(tail, 0.5 + (random() - 0.5) * spread, 0.5 + (random() - 0.5) * spread,
      smallest * (1 + random() / 2), smallest * (1 + random() / 2))
    for position, class in ipairs(classes) do
      if class ~= classes[position - 1] and random() < 0.6 then
        table.insert(candidates, 1 + math.floor(random() * (#candidates + 1)),
          { anchor = nth * tail.anchor_count // count, class = class, box = box })
      end
    end
  end
  return probe(tail, ranked(tail, candidates))
end

local function in_classes(tail, first, last, box)
  local candidates = {}
  for class = first, math.min(last, tail.class_count - 1) do
    table.insert(candidates, { anchor = tail.anchor_count - 1, class = class, box = box })
  end
  return ranked(tail, candidates)
end

-- The outputs

local function rows_of(result)
  local shape = result.shape
  return shape[#shape > 1 and shape[1] == 1 and 2 or 1] or 1
end

local function column_fits(tail, form, position, column, probes)
  local is_coordinate = type(column.field) == "number"
  local tolerance = is_coordinate and 2e-4 * math.abs(column.scale) * tail.extent[(column.field - 1) % 2 + 1] or 1e-6
  return not lib.any(probes, function(each)
    local values, detections = each.results[form.position].values, detect(tail, each.candidates)
    local rows = form.is_padded and form.rows or math.min(#detections, form.rows)
    for row = 1, rows do
      local wanted = detections[row] and detections[row][column.field] * column.scale + column.offset or column.padding
      if not is_near(values[(row - 1) * form.width + position], wanted, tolerance) then
        return true
      end
    end
    return #values ~= rows * form.width
  end)
end

-- The first probe has no detection, and the second one.
local function read_column(tail, form, position, probes)
  local detection = detect(tail, probes[2].candidates)[1]
  local padding = probes[1].results[form.position].values[position]
  local value = probes[2].results[form.position].values[position]
  for _, field in ipairs(value and { "score", "class", 1, 2, 3, 4 } or {}) do
    local column = { field = field, padding = padding or 0, offset = field == "class" and value - detection.class or 0,
      scale = type(field) == "number" and tidy(value / detection[field]) or 1 }
    if column.scale ~= 0 and column_fits(tail, form, position, column, probes) then
      return column
    end
  end
end

local function counts(tail, form, probes)
  return not lib.any(probes, function(each)
    local values = each.results[form.position].values
    return #values ~= 1 or values[1] ~= #detect(tail, each.candidates)
  end)
end

local function read_form(tail, position, full, probes)
  local form = { tensor = tail.outputs[position], position = position, shape = full.shape, rows = rows_of(full) }
  form.width = #full.values // math.max(form.rows, 1)
  form.is_padded = #probes[1].results[position].values == #full.values
  if counts(tail, form, probes) then
    return form
  end
  form.columns = {}
  for column = 1, math.max(form.width, 1) do
    form.columns[column] = read_column(tail, form, column, probes)
    if not form.columns[column] then
      return nil
    end
  end
  return form.rows >= tail.total and form or nil
end

-- The values of a field in the rows of these results.
local function values_of(tail, field, results)
  for _, form in ipairs(tail.forms) do
    for position, column in ipairs(form.columns or {}) do
      if column.field == field then
        local values = {}
        for at = position, #results[form.position].values, form.width do
          table.insert(values, results[form.position].values[at] / column.scale)
        end
        return values
      end
    end
  end
end

-- Only a score is so near to 1, and below it.
local function count_in(tail, results)
  local most, lowest = 0, 1 - tail.column_count * STEP
  for position = 1, #tail.outputs do
    local found = lib.filter(results[position].values, function(value) return value < 1 and value >= lowest end)
    if #found <= rows_of(results[position]) then
      most = math.max(most, #found)
    end
  end
  return most
end

local function read_outputs(tail)
  local full = run_on_all(tail, tail.outputs, apart(tail))
  tail.total = count_in(tail, full)
  if tail.total == 0 then
    decline("no output has the scores of the detections")
  end
  local box, last = box_at(tail, 0.45, 0.6, 0.2, 0.3), tail.class_count - 1
  local faint, least = in_classes(tail, 0, last, box), in_classes(tail, last, last, box_at(tail, 0.5, 0.5, 1e-3, 1e-3))
  least[1].score = math.max(tail.least_score, 1e-30)
  for _, candidate in ipairs(faint) do
    candidate.score = tail.least_score > 0 and lib.next_float32(tail.least_score, -1) or -math.huge
  end
  local probes = { probe(tail, faint), probe(tail, in_classes(tail, last, last, box)), probe(tail, least),
    crowd(tail, 0.2, 0.2), crowd(tail, 0.5, 0.1) }
  for first = 0, last, tail.total do
    table.insert(probes, probe(tail, in_classes(tail, first, first + tail.total - 1, box)))
  end
  tail.forms, tail.others = {}, {}
  for position, output in ipairs(tail.outputs) do
    local form = read_form(tail, position, full[position], probes)
    table.insert(form and tail.forms or tail.others, form or output)
  end
  -- An output that is not understood may hold the classes.
  for _, field in ipairs({ "score", 1, 2, 3, 4, tail.class_count > 1 and #tail.others > 0 and "class" or nil }) do
    if not values_of(tail, field, full) then
      decline("its outputs are not the layer's boxes, scores and classes, sorted by score and padded with a constant")
    end
  end
end

local function read_clipping(tail)
  local wanted = lib.append({ table.unpack(tail.outputs) }, { tail.suppressions[1]:input(0) })
  local function sides_shown(size)
    local huge = box_at(tail, 0.5, 0.5, size, size)
    local results, shown = run_on_all(tail, wanted, function() return huge end), {}
    for field = 1, 4 do
      shown[field] = tidy(values_of(tail, field, results)[1] or 0)
    end
    return shown, results
  end
  local shown, results = sides_shown(40)
  if shown[1] == 0 and shown[2] == 0 and shown[3] > 0 and shown[4] > 0 then
    if not lib.equal(shown, (sides_shown(80))) then
      decline("its boxes are clipped at only some edges of the image")
    end
    tail.window = { shown[3], shown[4] }
    tail.clips_first = results[#wanted].values[1] == 0
    results = run_on_all(tail, wanted, function() return box_at(tail, 3, 3, 0.5, 0.5) end)
    tail.drops_empty, tail.drops_first = count_in(tail, results) == 0, #results[#wanted].values == 0
  end
  local bounds = { 0, table.unpack(tail.window or {}) }
  for field = 3, tail.window and 4 or 0 do
    for _, form in ipairs(tail.forms) do
      for _, column in ipairs(form.columns or {}) do
        table.insert(bounds, column.field == field and column.scale * tail.window[field - 2] or 0)
      end
    end
  end
  for _, clamp in ipairs(tail.clamps) do
    for _, value in ipairs(clamp.values) do
      if not lib.any(bounds, function(bound) return is_near(value, bound, 1e-5 * bound) end) then
        decline(("%s clamps the boxes at %g, which is no edge of the image"):format(clamp.node.name, value))
      end
    end
  end
end

local function hold_against_edges(tail)
  local probes = { crowd(tail, 0.4, 0.9), crowd(tail, 1.1, 0.5) }
  for _, place in ipairs({ { -1, 0.5 }, { 2, 0.5 }, { 0.5, -1 }, { 0.5, 2 } }) do
    table.insert(probes, probe(tail, in_classes(tail, 0, 0, box_at(tail, place[1], place[2], 0.3, 0.3))))
  end
  for _, form in ipairs(tail.forms) do
    local fits = form.columns or counts(tail, form, probes)
    for position, column in ipairs(form.columns or {}) do
      fits = fits and column_fits(tail, form, position, column, probes)
    end
    if not fits then
      decline(form.tensor.name .. " treats boxes at the edge of the image otherwise than the layer would")
    end
  end
end

-- docs/scripting.md lists the fields of the result. It declines what is no such tail.
function lib.read_detector(graph)
  local tail, state = host.detector_parts(graph), 1
  -- The same in every run.
  function tail.random()
    state = state * 48271 % 2147483647
    return state / 2147483647
  end
  tail.least_score = 0
  read_limits(tail)
  read_score_tests(tail)
  read_decoding(tail)
  read_suppressions(tail)
  read_outputs(tail)
  read_clipping(tail)
  hold_against_edges(tail)
  return tail
end
