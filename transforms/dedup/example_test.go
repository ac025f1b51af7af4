package dedup_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"example.com/jobstages/transforms/dedup"
)

func init() {
	register.Function2x0(pack)
	register.Function1x0(show)
	beam.RegisterDoFn(identify) // This registers the type payment as well.
	beam.RegisterDoFn(showPayment)
}

type payment struct {
	Card   string
	Second int64
	Cents  int64
}

// payments holds one that was sent twice, and a later one with the same card.
var payments = []payment{{"red", 60, 250}, {"blue", 90, 700}, {"red", 60, 250}, {"red", 300, 250}}

func identify(p payment) (string, time.Time) { return p.Card, time.Unix(p.Second, 0) }

func showPayment(p payment) { fmt.Printf("%+v\n", p) }

func ExampleDistinct() {
	p, s := beam.NewPipelineWithRoot()
	once, err := dedup.Distinct(s, identify, beam.CreateList(s, payments))
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, showPayment, once)
	run(p)
	// Unordered output:
	// {Card:red Second:60 Cents:250}
	// {Card:blue Second:90 Cents:700}
	// {Card:red Second:300 Cents:250}
}

func ExampleDistinctWithin() {
	p, s := beam.NewPipelineWithRoot()
	once, err := dedup.DistinctWithin(s, 72*time.Hour, identify, beam.CreateList(s, payments))
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, showPayment, once)
	run(p)
	// Unordered output:
	// {Card:red Second:60 Cents:250}
	// {Card:blue Second:90 Cents:700}
	// {Card:red Second:300 Cents:250}
}

// upload is what a door lock sends: who opened it, and at which second. A lock that gets no
// answer sends its entries again.
type upload struct {
	Door    int64
	Seconds []int64
	Names   []string
}

var uploads = []upload{
	{Door: 7, Seconds: []int64{60, 90}, Names: []string{"red", "blue"}},
	{Door: 7, Seconds: []int64{60, 90, 300}, Names: []string{"red", "blue", "red"}},
}

func pack(u upload, emit func(string, dedup.Batch)) {
	packer := dedup.NewPacker(dedup.ByKey(24 * time.Hour))
	for i, name := range u.Names {
		packer.Add(dedup.Event{Micros: u.Seconds[i] * 1e6, Key: u.Door, ID: []byte(name)})
	}
	packer.Flush(emit)
}

func show(batch dedup.Batch) {
	for e := range batch.All() {
		fmt.Printf("door %d, %s card, %d s\n", e.Key, e.ID, e.Micros/1e6)
	}
}

func run(p *beam.Pipeline) {
	beam.Init()
	*jobopts.Experiments = "prism_disable_sdf_split"
	if _, err := prism.Execute(context.Background(), p); err != nil {
		log.Fatal(err)
	}
}

func ExampleStream() {
	p, s := beam.NewPipelineWithRoot()
	batches := beam.ParDo(s, pack, beam.CreateList(s, uploads))
	fresh, _, err := dedup.Stream(s, dedup.Params{Range: 72 * time.Hour}, batches)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, show, fresh)
	run(p)
	// Unordered output:
	// door 7, red card, 60 s
	// door 7, blue card, 90 s
	// door 7, red card, 300 s
}

func ExampleBounded() {
	p, s := beam.NewPipelineWithRoot()
	batches := beam.ParDo(s, pack, beam.CreateList(s, uploads))
	beam.ParDo0(s, show, dedup.Bounded(s, batches))
	run(p)
	// Unordered output:
	// door 7, red card, 60 s
	// door 7, blue card, 90 s
	// door 7, red card, 300 s
}
