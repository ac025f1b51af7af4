// Package systemtest runs the jobstages binary against servers that it starts
// on loopback. Its tests are behind build tags, each with a make target:
//
//	flink     batch jobs and follow on a Flink cluster
//	recovery  follow on Flink through crashes, stops and rescaling, and from the release's savepoint
//	kafka     follow on the topics of a real broker
//	dataflow  submission to stand-ins for Cloud Storage and the jobs API
package systemtest
