// Package stages finds jobs' stages in a Beam pipeline. It knows events, spans and stages, and nothing
// of files.
//
// [Find] turns events from any source into stages, and [LargestPerJob] turns stages into results. [Follow]
// does both for a stream. [ByKey] finds the sessions in a collection or a stream of your own type.
//
// The other functions are the steps that [Find] and the jobstages command are made of:
//
//	spans ── [Sessions] ── [Join] with the endings ── jobs ── [Stages], [Largest] or [Sweep]
//
// Between them, jobs travel packed, many to an element, in types that only these steps and those of
// package traceio can open. [Stages] and [Results] lead back to types that you can.
package stages
