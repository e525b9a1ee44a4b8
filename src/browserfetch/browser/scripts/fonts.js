// Which of these characters the browser has no font for. Such a one is drawn as the same empty box
// as a character that no font has.
function missingGlyphs(characters) {
  const drawing = (character) => {
    const context = new OffscreenCanvas(48, 48).getContext("2d");
    context.font = "32px sans-serif";
    context.fillText(character, 4, 36);
    return context.getImageData(0, 0, 48, 48).data.join();
  };
  return characters.filter((each) => drawing(each) === drawing("\u{10FFFD}"));
}
