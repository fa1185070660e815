// The mutants that the filters let through, as a tree of packages, folders and files.

/**
 * With one file only, its functions are the leaves.
 * @type {() => Part}
 */
function partTree() {
  const root = newPart("", "", {});
  const listed = files.filter(isListed);
  for (const file of listed) {
    const scored = file.mutants.filter((mutant) => mutant.fits && isScored(mutant.status));
    const way = wayTo(file);
    for (const mutant of scored) {
      let part = addTo(root, mutant);
      for (const [name, path, target] of listed.length > 1 ? way : [functionStep(mutant)]) {
        const child = part.children.get(name) ?? newPart(name, path, target);
        part.children.set(name, child);
        part = addTo(child, mutant);
      }
    }
  }
  return root;
}

/** @type {(...step: Step) => Part} */
const newPart = (name, path, target) => ({ name, path, target, scored: 0, missed: 0, children: new Map() });

/** @type {(part: Part, mutant: Mutant) => Part} */
function addTo(part, { status }) {
  part.scored++;
  if (isSurvivor(status)) part.missed++;
  return part;
}

/** @type {(file: SourceFile) => Step[]} */
function wayTo(file) {
  const owner = isWorkspace && file.owner;
  const names = file.path.split("/");
  /** @type {Step[]} */
  const steps = names.map((name, at) => {
    const path = names.slice(0, at + 1).join("/");
    return [name, path, at === names.length - 1 ? { file: path } : { package: owner, folder: path }];
  });
  return owner ? [[owner, owner, { package: owner }], ...steps] : steps;
}

/** @type {(mutant: Mutant) => Step} */
function functionStep({ func, file, line }) {
  return [func || file.path, func || file.path, { file: file.path, line }];
}

/**
 * What a part holds, the largest first. A folder that holds all of it is passed over.
 * @type {(part: Part) => Part[]}
 */
function contentsOf(part) {
  const children = [...part.children.values()].sort((a, b) => b.scored - a.scored);
  return children.length === 1 && children[0].children.size > 0 ? contentsOf(children[0]) : children;
}

/** @type {(part: Part) => Part[]} */
const leavesOf = (part) => (part.children.size > 0 ? [...part.children.values()].flatMap(leavesOf) : [part]);

/** @type {(part: Part) => number} */
const scoreOf = ({ scored, missed }) => (100 * (scored - missed)) / scored;
