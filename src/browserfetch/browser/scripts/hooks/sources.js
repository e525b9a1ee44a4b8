// Keeps within reach what a page would hide or draw over: closed roots, diagrams, formulas, code.

wrap(Element.prototype, "attachShadow", {
  apply(native, host, [options]) {
    apply(dispatchEvent, window, [new Event(`${CHANNEL}-root`)]); // No observer is told of it.
    return apply(native, host, [{ ...options, mode: "open" }]);
  },
});

// Mermaid replaces a diagram's source with its drawing.
function keepDiagramSource({ target, removedNodes }) {
  if (!removedNodes.length || !/(^|[ -])mermaid( |$)/.test(target.className)) return;
  const source = [...removedNodes]
    .map((node) => (node.localName === "br" ? "<br>" : node.textContent))
    .join("");
  const drawn = [...removedNodes].some((node) => node.matches?.("svg, div"));
  if (!drawn && source.trim()) target.dataset.bfMermaid ??= source;
}
const diagrams = new MutationObserver((records) => records.forEach(keepDiagramSource));
diagrams.observe(document, { childList: true, subtree: true });

Object.assign(answers, {
  // MathJax 3 keeps a formula's source only in its own list. All are noted on the first question.
  tex(_, formula) {
    formula.dataset.tex = "";
    for (const { typesetRoot, inputJax, math } of window.MathJax?.startup?.document?.math ?? []) {
      if (typesetRoot?.dataset && inputJax?.name === "TeX") typesetRoot.dataset.tex = math;
    }
  },
  // An editor draws only the lines in view; its model has them all.
  code(_, editor) {
    const content = editor.querySelector(".cm-content");
    const models = window.monaco?.editor.getModels() ?? [];
    const model = models.find((each) => `${each.uri}` === editor.dataset.uri);
    const source = editor.CodeMirror ?? editor.env?.editor ?? model;
    const view = (content?.cmView ?? content?.cmTile?.root)?.view;
    const mode = model?.getLanguageId() ?? source?.getOption?.("mode");
    return { text: source?.getValue() ?? view?.state.doc.toString(), language: mode?.name ?? mode };
  },
});
