// Package datatypes holds the values that jobstages computes with: the events of Google's cluster
// traces, and spans with the merge that turns them into stages. It imports only the standard library.
package datatypes
