// devtools.js FILE: parses a trace as Chrome's DevTools does, and prints what that found.
import { readFileSync } from "node:fs";
import "@paulirish/trace_engine/analyze-trace.mjs"; // For its DOMRect, which Node.js lacks.
import { TraceModel } from "@paulirish/trace_engine";

const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], "utf8")).traceEvents);
const { Renderer, UserTimings } = model.parsedTrace().data;
const tracks = [...Renderer.processes.values()].flatMap(({ threads }) => [...threads.values()]);
const slices = (entries) => entries.map(({ cat, name, dur }) => ({ cat, name, dur }));
console.log(
  JSON.stringify({
    tracks: Object.fromEntries(tracks.map(({ name, entries }) => [name, slices(entries)])),
    spans: slices(UserTimings.performanceMeasures),
    markers: UserTimings.performanceMarks.map(({ name }) => name),
  }),
);
