// Which words of two texts differ, by their longest common subsequence.

const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}_]+|\s+|./gsu;
const MOST_PAIRS = 4_000_000; // past this, all between the common start and end is marked

/** For each text, its runs as {text, differs}. */
export function wordDiff(first, second) {
  const tokens = [first, second].map((text) =>
    (text.match(TOKEN) ?? []).map((part) => ({ text: part, differs: true })),
  );
  let [a, b] = tokens.map((each) => each.filter(({ text }) => text.trim()));
  for (const end of ["start", "end"]) {
    const at = (index) => (end === "start" ? index : -1 - index);
    let same = 0;
    while (a.at(at(same)) && match(a.at(at(same)), b.at(at(same)))) same++;
    [a, b] = [a, b].map((each) =>
      end === "start" ? each.slice(same) : each.slice(0, each.length - same),
    );
  }
  if (a.length * b.length <= MOST_PAIRS) align(a, b);
  return tokens.map(runs);
}

function match(one, other) {
  if (one.text !== other?.text) return false;
  one.differs = other.differs = false;
  return true;
}

function align(a, b) {
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] =
        a[i].text === b[j].text
          ? longest[i + 1][j + 1] + 1
          : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (match(a[i], b[j])) [i, j] = [i + 1, j + 1];
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
}

/** A space is marked only between two words that are. */
function runs(tokens) {
  const joined = [];
  tokens.forEach(({ text, differs }, at) => {
    if (!text.trim()) differs = Boolean(tokens[at - 1]?.differs && tokens[at + 1]?.differs);
    if (joined.at(-1)?.differs === differs) joined.at(-1).text += text;
    else joined.push({ text, differs });
  });
  return joined;
}
