// Package dedup drops repeated events from a Beam pipeline.
//
// Two events are the same if their time, key and ID are equal. They are compared exactly, never by
// a hash, so an event that happens again at another time is never taken for a repeat.
//
// [Distinct] and [DistinctWithin] do it in one call, for a collection of your own type.
//
// Beam spends microseconds on each element, so a source that must be fast can send its events in
// batches instead. It puts them through a [Packer], which sorts them into buckets. [Stream] or
// [Bounded] then passes on each event once, and [Batch.All] unpacks them.
package dedup
