-- A Gaussian process that guesses which configurations are worth a try. It uses only operations that
-- IEEE 754 rounds exactly, so ranks with different math libraries make the same choices.

local model = {}

-- The share of the variance that is put down to noise in the timings.
local NOISE = 0.02
-- A candidate is judged by its predicted merit plus this many standard deviations.
local OPTIMISM = 2.5

---A point of the space, and `basis`, its row in the Cholesky factor of the covariance.
---@alias gpulua.lab.Sample { point: integer, places: number[], basis: number[], variance: number }

---Merits with mean 0 and variance 1, by rank. Times would let a few very slow rows swamp the
---differences between fast ones, and a failure has no time.
---@param tries gpulua.lab.Try[] the best first
---@return number[]
local function merits_of(tries)
  local merits, first, count = {}, 1, #tries
  for last, try in ipairs(tries) do
    if last == count or tries[last + 1].cost ~= try.cost then
      for index = first, last do
        merits[index] = (count + 1 - first - last) * math.sqrt(3) / count
      end
      first = last + 1
    end
  end
  return merits
end

---@param a number[]
---@param b number[] at least as long
---@return number
local function dot(a, b)
  local sum = 0.0
  for index = 1, #a do
    sum = sum + a[index] * b[index]
  end
  return sum
end

---Takes into account that `known` has been, or will be, measured.
---@param space gpulua.lab.Space
---@param samples gpulua.lab.Sample[]
---@param first integer the samples before this one are left alone
---@param known gpulua.lab.Sample
---@return number deviation of that measurement, given those before it
local function condition(space, samples, first, known)
  local deviation = math.sqrt(known.variance + NOISE)
  for index = first, #samples do
    local sample = samples[index]
    local basis = sample.basis
    local share = (space:likeness(sample.places, known.places) - dot(basis, known.basis))
      / deviation
    basis[#basis + 1], sample.variance = share, sample.variance - share * share
  end
  return deviation
end

---Each choice lessens the doubt about candidates like it, so that a round spreads out.
---@param space gpulua.lab.Space
---@param tries gpulua.lab.Try[] the best first
---@param candidates integer[] points
---@param count integer
---@return integer[] points up to `count` of the candidates
function model.choose(space, tries, candidates, count)
  local samples, merits, weights, means = {}, merits_of(tries), {}, {}
  for index = 1, #tries + #candidates do
    local point = tries[index] and tries[index].point or candidates[index - #tries]
    samples[index] = { point = point, places = space:places(point), basis = {}, variance = 1.0 }
  end
  for index, merit in ipairs(merits) do
    local surprise = merit - dot(weights, samples[index].basis)
    weights[index] = surprise / condition(space, samples, index + 1, samples[index])
  end
  for index = #tries + 1, #samples do
    means[samples[index]] = dot(weights, samples[index].basis)
  end

  local chosen, optimism = {}, OPTIMISM * math.sqrt(dot(weights, weights) / #weights)
  while #chosen < count and #samples > #tries do
    local best, highest = #samples, -math.huge
    for index = #tries + 1, #samples do
      local sample = samples[index]
      local hope = means[sample] + optimism * math.sqrt(math.max(sample.variance, 0))
      if hope > highest then
        best, highest = index, hope
      end
    end
    local sample = table.remove(samples, best)
    chosen[#chosen + 1] = sample.point
    condition(space, samples, #tries + 1, sample)
  end
  return chosen
end

return model
