// Package datatypes holds the values that jobstages computes with: the events of Google's cluster
// traces, and spans with the merge that turns them into stages. It does not import Beam.
package datatypes
