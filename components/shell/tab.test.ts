import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { COLOURS } from '@/lib/links/link';
import { tabOf } from './tab';

const styles = readFileSync('app/globals.css', 'utf8');

function luminance(hex: string) {
  const [r, g, b] = hex.match(/\w\w/g).map((part) => ((parseInt(part, 16) / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
}

it.each(COLOURS)(
  '%s is the same in the tab and on the page, where a name on it is legible in both themes',
  (colour) => {
    const [light, dark, text] = styles
      .split(`[data-colour='${colour}']`)[1]
      .split('}')[0]
      .match(/#\w{6}/g);
    const onAccent = styles.match(/--color-on-accent:.*/)[0].match(/#\w{6}/g);
    expect(tabOf({ name: 'prod', colour }).icons.icon.url).toContain(encodeURIComponent(light));
    for (const [theme, fill] of [light, dark].entries()) {
      const ratio = luminance(fill) / luminance(text ?? onAccent[theme]);
      expect(Math.max(ratio, 1 / ratio)).toBeGreaterThan(4.5);
    }
  },
);
