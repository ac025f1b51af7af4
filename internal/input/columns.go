package input

import (
	"strings"

	"example.com/jobstages/datatypes"
)

// column is what a cell means, wherever it stands.
type column uint8

const (
	colOther column = iota
	colTime
	colJob
	colType
	colTask
	colCollectionType
	// Only whole events need the columns from here on.
	colMissing
	colMachine
	colUser
	colClass
	colPriority
	colCPU
	colMemory
	colDisk
	colSpread
	colName
	colLogicalName
	colResources // The 2019 trace's object of requests.
	colRemark    // A type's name that stands beside its code, and is only compared with it.
	colTaskName
	numColumns
)

func (c column) inRow() bool { return c != colOther && c < colMissing }

var columnTitles = [colMissing]string{
	colTime: "time", colJob: "job ID", colType: "event type", colTask: "task index", colCollectionType: "collection type",
}

// published lists each table's columns in the order of the 2011 trace.
var published = [...][]column{
	Tasks: {
		colTime, colMissing, colJob, colTask, colMachine, colType, colUser, colClass, colPriority,
		colCPU, colMemory, colDisk, colSpread,
	},
	Jobs: {colTime, colMissing, colJob, colType, colUser, colClass, colName, colLogicalName},
}

// meaning is what a column's name tells us.
type meaning struct {
	column column
	// year is set if only one trace has a column of this name.
	year datatypes.Year
	rank rank
}

// rank decides between two names for the same column.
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

// meanings is keyed by cell.Name.
var meanings = map[string]meaning{
	"time":                         {column: colTime},
	"timestamp":                    {column: colTime, rank: loose},
	"timeus":                       {column: colTime, rank: loose},
	"timestampus":                  {column: colTime, rank: loose},
	"timemicros":                   {column: colTime, rank: loose},
	"timemicroseconds":             {column: colTime, rank: loose},
	"eventtime":                    {column: colTime, rank: loose},
	"jobid":                        {column: colJob},
	"job":                          {column: colJob, rank: loose},
	"collectionid":                 {column: colJob, year: y2019},
	"eventtype":                    {column: colType},
	"type":                         {column: colType},
	"event":                        {column: colType, rank: loose},
	"taskindex":                    {column: colTask, year: y2011},
	"taskindexwithinthejob":        {column: colTask, year: y2011},
	"taskindexwithinjob":           {column: colTask, year: y2011},
	"taskidx":                      {column: colTask, rank: loose},
	"taskid":                       {column: colTask, rank: loose},
	"task":                         {column: colTask, rank: loose},
	"taskname":                     {column: colTaskName},
	"instanceindex":                {column: colTask, year: y2019},
	"collectiontype":               {column: colCollectionType, year: y2019},
	"missinginfo":                  {column: colMissing, year: y2011},
	"missingtype":                  {column: colMissing, year: y2019},
	"machineid":                    {column: colMachine},
	"user":                         {column: colUser},
	"username":                     {column: colUser, rank: loose},
	"schedulingclass":              {column: colClass},
	"priority":                     {column: colPriority},
	"cpurequest":                   {column: colCPU, year: y2011},
	"resourcerequestcpus":          {column: colCPU, year: y2019},
	"memoryrequest":                {column: colMemory, year: y2011},
	"resourcerequestmemory":        {column: colMemory, year: y2019},
	"resourcerequest":              {column: colResources, year: y2019},
	"diskspacerequest":             {column: colDisk, year: y2011},
	"differentmachinesrestriction": {column: colSpread, year: y2011},
	"differentmachineconstraint":   {column: colSpread, year: y2011},
	"jobname":                      {column: colName, year: y2011},
	"collectionname":               {column: colName, year: y2019},
	"logicaljobname":               {column: colLogicalName, year: y2011},
	"collectionlogicalname":        {column: colLogicalName, year: y2019},
	"alloccollectionid":            {year: y2019},
	"allocinstanceindex":           {year: y2019},
	"parentcollectionid":           {year: y2019},
}

// joinedTypes names each table's type in a file that joins the two of 2019, as an extract on Kaggle does.
var joinedTypes = map[string]Table{"instanceeventstype": Tasks, "collectionseventstype": Jobs, "collectioneventstype": Jobs}

// meaningOf returns what a column's title means in table. name is [cell.Name] of it.
func meaningOf(title, name string, table Table) (meaning, bool) {
	if m, ok := meanings[name]; ok {
		return m, true
	}
	if t, ok := joinedTypes[name]; ok && t == table {
		return meaning{column: colType, year: y2019, rank: ofJoinedTable}, true
	}
	if strings.Contains(name, "time") {
		if rest, unit := cutUnit(title); unit != "" && meanings[rest].column == colTime {
			return meaning{column: colTime, rank: withUnit}, true
		}
	}
	return meaning{}, false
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
