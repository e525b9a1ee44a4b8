/** The secret name of our events and of our library, which world.py writes in. */
declare const CHANNEL: string;

/** Libraries that a page may have loaded. */
interface Window {
  MathJax?: any;
  monaco?: any;
}
