// Package systemtest runs the jobstages binary against servers that it starts
// on loopback. Its tests are behind build tags, each with a make target:
//
//	flink     batch jobs and follow on a Flink cluster
//	recovery  follow on Flink through crashes, stops and rescaling, from each release's savepoint, and on to Flink 2
//	kafka     follow on the topics of a real broker
//	dataflow  submission to stand-ins for Cloud Storage and the jobs API
package systemtest
