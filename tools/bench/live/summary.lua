-- Has wrk write "requests seconds bytes p99_ms failures" to wrk.txt.
function done(summary, latency)
  local errors = summary.errors
  local file = io.open("wrk.txt", "w")
  file:write(string.format("%d %f %f %f %d\n", summary.requests, summary.duration / 1e6,
    summary.bytes, latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
  file:close()
end
