// Package traceio reads event logs into a Beam pipeline, and writes results. It takes every form of input
// that the jobstages command takes.
//
// [ReadTaskEvents] and [ReadJobEvents] yield each row as an element, for stages.Find or a query of your own.
//
// The other functions are the command's own steps, which are far faster since rows never become elements.
// [Open] lists the input; [ReadJobEndings] and [ReadSubmitSpans] read it for the steps of package stages;
// and a Write function ends the graph. Each writer writes the whole output in one step, sorted by job, with the rejects.
//
// Beam's textio is not used: its reader drops most of a gzip file without an error, and its writer
// neither sorts nor replaces a file atomically.
package traceio
