import { expect, test } from 'vitest';
import { imageFieldError } from './image';

const ADVICE = 'Enter an image, such as example.com/operator:v1.';

test.each([
  ['nothing', '', undefined],
  ['a tag', 'example.com:5000/kplane/operator:v1', undefined],
  ['a digest', 'operator@sha256:0a1b', undefined],
  ['a space', 'my operator', ADVICE],
  ['a leading dash', '-operator', ADVICE],
  ['too much', 'a'.repeat(513), ADVICE],
])('an image field that holds %s', (_, text, error) => expect(imageFieldError(text)).toBe(error));
