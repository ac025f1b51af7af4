package columns

import (
	"strings"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
)

// roleFields names the field of the traces' schema that plays each role, unless the flags map another.
var roleFields = [spec.TypeName]string{spec.Time: "time", spec.Job: "job_id", spec.Type: "event_type", spec.Task: "task_index", spec.CollectionType: "collection_type"}

// Published lists each table's fields in the order of the 2011 trace.
var Published = [...][]string{
	spec.Tasks: {
		"time", "missing_info", "job_id", "task_index", "machine_id", "event_type", "user", "scheduling_class", "priority",
		"cpu_request", "memory_request", "disk_space_request", "different_machines_restriction",
	},
	spec.Jobs: {"time", "missing_info", "job_id", "event_type", "user", "scheduling_class", "job_name", "logical_job_name"},
}

// nestedFields gives the paths of the fields that the 2019 trace has inside an object.
var nestedFields = map[string]string{"cpu_request": "resource_request.cpus", "memory_request": "resource_request.memory"}

// alias is what a column's title says.
type alias struct {
	field string
	// year is set if only one trace has a column of this name.
	year datatypes.Year
	rank rank
}

// rank decides between two titles for the same field.
type rank int8

const (
	withUnit rank = iota - 2
	loose
	_ // the usual name
	ofJoinedTable
)

const (
	y2011 = datatypes.Trace2011
	y2019 = datatypes.Trace2019
)

// aliases is keyed by cell.Name.
var aliases = map[string]alias{
	"time":                         {field: "time"},
	"timestamp":                    {field: "time", rank: loose},
	"timeus":                       {field: "time", rank: loose},
	"timestampus":                  {field: "time", rank: loose},
	"timemicros":                   {field: "time", rank: loose},
	"timemicroseconds":             {field: "time", rank: loose},
	"eventtime":                    {field: "time", rank: loose},
	"jobid":                        {field: "job_id"},
	"job":                          {field: "job_id", rank: loose},
	"collectionid":                 {field: "job_id", year: y2019},
	"eventtype":                    {field: "event_type"},
	"type":                         {field: "event_type"},
	"event":                        {field: "event_type", rank: loose},
	"taskindex":                    {field: "task_index", year: y2011},
	"taskindexwithinthejob":        {field: "task_index", year: y2011},
	"taskindexwithinjob":           {field: "task_index", year: y2011},
	"taskidx":                      {field: "task_index", rank: loose},
	"taskid":                       {field: "task_index", rank: loose},
	"task":                         {field: "task_index", rank: loose},
	"taskname":                     {field: "task_name"},
	"instanceindex":                {field: "task_index", year: y2019},
	"collectiontype":               {field: "collection_type", year: y2019},
	"missinginfo":                  {field: "missing_info", year: y2011},
	"missingtype":                  {field: "missing_info", year: y2019},
	"machineid":                    {field: "machine_id"},
	"user":                         {field: "user"},
	"username":                     {field: "user", rank: loose},
	"schedulingclass":              {field: "scheduling_class"},
	"priority":                     {field: "priority"},
	"cpurequest":                   {field: "cpu_request", year: y2011},
	"resourcerequestcpus":          {field: "cpu_request", year: y2019},
	"memoryrequest":                {field: "memory_request", year: y2011},
	"resourcerequestmemory":        {field: "memory_request", year: y2019},
	"resourcerequest":              {field: "resource_request", year: y2019},
	"diskspacerequest":             {field: "disk_space_request", year: y2011},
	"differentmachinesrestriction": {field: "different_machines_restriction", year: y2011},
	"differentmachineconstraint":   {field: "different_machines_restriction", year: y2011},
	"jobname":                      {field: "job_name", year: y2011},
	"collectionname":               {field: "job_name", year: y2019},
	"logicaljobname":               {field: "logical_job_name", year: y2011},
	"collectionlogicalname":        {field: "logical_job_name", year: y2019},
	"alloccollectionid":            {year: y2019},
	"allocinstanceindex":           {year: y2019},
	"parentcollectionid":           {year: y2019},
}

// joinedTypes names each table's type in a file that joins the two of 2019, as an extract on Kaggle does.
var joinedTypes = map[string]spec.Table{"instanceeventstype": spec.Tasks, "collectionseventstype": spec.Jobs, "collectioneventstype": spec.Jobs}

// aliasOf returns what a column's title means in table. name is cell.Name of it.
func aliasOf(title, name string, table spec.Table) alias {
	if a, ok := aliases[name]; ok {
		return a
	}
	if t, ok := joinedTypes[name]; ok && t == table {
		return alias{field: "event_type", year: y2019, rank: ofJoinedTable}
	}
	if strings.Contains(name, "time") {
		if rest, unit := cutUnit(title); unit != "" && aliases[rest].field == "time" {
			return alias{field: "time", rank: withUnit}
		}
	}
	return alias{}
}

// FieldNamed returns the field of the schema that a user calls so, or "".
func FieldNamed(name string) string {
	reduced := cell.Name(name)
	if field, ok := map[string]string{"class": "scheduling_class", "logicalname": "logical_job_name"}[reduced]; ok {
		return field
	}
	return aliases[reduced].field
}

// InSchema reports whether a title is a name for one of the traces' fields.
func InSchema(title string, table spec.Table) bool {
	return aliasOf(title, cell.Name(title), table) != alias{}
}

// otherTables tells the rest of the traces' tables by a column that ours lack.
var otherTables = [][2]string{
	{"comparisonoperator", "task_constraints"},
	{"attributename", "machine_attributes"},
	{"platformid", "machine_events"},
	{"cpurate", "task_usage"},
	{"averageusage", "instance_usage"},
	{"starttime", "task_usage or instance_usage"},
	{"deleted", "machine_attributes"},
}
