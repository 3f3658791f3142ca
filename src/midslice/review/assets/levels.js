// One study's five levels under review. Nothing here touches the page or the browser's storage.
//
// An answer is a slice's index, NONE (the disc was not scanned), REJECTED (no label) or null (open).
// A reader's work on a study is {answers, shift}: an answer per level, and the number of levels by
// which the reader has renumbered the method's picks.

const NONE = "none";
const REJECTED = "rejected";

const isSlice = (answer) => Number.isInteger(answer);
const isLabel = (answer) => isSlice(answer) || answer === NONE;
const isOpen = (row) => row.due && row.answer === null;
const noAnswers = () => LEVELS.map(() => null);

const pickAt = (picks, rank) => picks.find((pick) => pick.level === LEVELS[rank]);

// What the method says of a level, once its numbering is moved by `shift`.
function methodsView(study, rank, shift) {
  const pick = shift && shift === study.other?.shift ? pickAt(study.other.picks, rank) : pickAt(study.picks, rank - shift);
  if (!pick) return {};
  const proposal = pick.slice ?? (pick.status === "not_covered" ? NONE : pick.candidate);
  const offers = isSlice(pick.candidate) && pick.candidate !== proposal ? [{ name: "Candidate", answer: pick.candidate }] : [];
  return { pick, proposal, offers };
}

// What two readers say of a level. Where they agree, that stands until it is changed.
function readersView(readers, opinions, rank) {
  const offers = readers.map((name, reader) => ({ name, answer: opinions[reader][rank] }));
  const [first, second] = offers.map((offer) => offer.answer);
  return { offers, agreed: first === second ? first : null, due: first !== null || second !== null };
}

// A level's `slice` is where it stands: on its answer, or else on what is proposed for it.
function levelRows(study, work, viewOf) {
  return LEVELS.map((level, rank) => {
    const { pick, proposal = null, offers = [], agreed = null, due } = viewOf(rank);
    const answer = work.answers[rank] ?? agreed;
    const standing = answer ?? proposal;
    return {
      level, rank, pick, proposal, offers, agreed, answer,
      slice: isSlice(standing) ? standing : null,
      due: due ?? Boolean(pick ?? pickAt(study.picks, rank)),
    };
  });
}

// What makes the places of these levels impossible, or "".
function clash(rows) {
  const placed = rows.filter((row) => row.slice !== null);
  for (const [index, lower] of placed.slice(1).entries()) {
    const upper = placed[index];
    if (upper.slice === lower.slice) return `${upper.level} and ${lower.level} are on one slice.`;
    if (upper.slice > lower.slice) return `${upper.level} lies below ${lower.level}.`;
  }
  return "";
}

const labelled = (rows) => rows.filter((row) => isLabel(row.answer));
const contradiction = (rows) => clash(labelled(rows));
const isDone = (rows) => rows.some((row) => row.answer !== null) && !rows.some(isOpen) && !contradiction(rows);

function renumbered({ answers, shift }, step) {
  return { answers: answers.map((_, rank) => answers[rank - step] ?? null), shift: shift + step };
}

// A table does not say that its reader renumbered a study, but its slices show it.
function shiftBehind(study, answers) {
  const isNear = (answer, proposal) => isSlice(answer) && isSlice(proposal) && Math.abs(answer - proposal) <= 1;
  const fits = (shift) => answers.filter((answer, rank) => isNear(answer, methodsView(study, rank, shift).proposal)).length;
  return [0, -1, 1].reduce((best, shift) => (fits(shift) > fits(best) ? shift : best));
}
