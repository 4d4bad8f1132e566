package worker

// Op names a request. Main.lean and Goals.lean dispatch on it.
type Op string

// What any worker is asked first, and all that a judge is asked afterwards.
const (
	opImport Op = "import"
	opJudge  Op = "judge"
)

// opIndex has a worker write or read the index of its imports' lemmas.
const opIndex Op = "index"

// The requests behind `qedmesh check`.
const (
	OpCheckGoal     Op = "check-goal"     // certify a theorem's statement
	OpCheckProof    Op = "check-proof"    // elaborate another file's proof of it, and hold that
	OpCheckExport   Op = "check-export"   // certify the proof that is held
	OpCheckAccepted Op = "check-accepted" // note that the judge has accepted it
)

// Requests about a whole file.
const (
	OpOpen  Op = "open"  // elaborate it, and make it the current file
	OpHoles Op = "holes" // list its holes

	OpDeclared Op = "declared" // list its declarations
)

// Requests about one hole of the current file.
const (
	OpSearch     Op = "search"     // try tactics below it, or describe a state there
	OpPlace      Op = "place"      // certify a proof in its place
	OpRefute     Op = "refute"     // certify a proof of its negation
	OpSketch     Op = "sketch"     // certify a sketch, and list its parts
	OpMend       Op = "mend"       // turn an answer's failing steps into holes
	OpMended     Op = "mended"     // certify a mended proof exactly as it is written
	OpDraft      Op = "draft"      // elaborate a draft of its broken proof, and make that draft's holes the current ones
	OpSimilar    Op = "similar"    // list the names in scope that are like a given one
	OpAbout      Op = "about"      // describe it as text
	OpGlossary   Op = "glossary"   // list the definitions under it
	OpLemma      Op = "lemma"      // certify a finished theorem above it
	OpUnfinished Op = "unfinished" // list the open declarations that bear on it
	OpTry        Op = "try"        // run tactics there, and report their goals and errors
	OpLemmas     Op = "lemmas"     // list the lemmas that may help
	OpExamples   Op = "examples"   // list the steps of the finished proofs above it
	OpRestate    Op = "restate"    // write it as a theorem of its own

	OpRestatements Op = "restatements" // say which of some lemmas only state it again
)
