export const LONGEST_IMAGE = 512;
export const IMAGE_RULE = 'an image, such as example.com/operator:v1';

export const isImage = (text: string): boolean => text.length <= LONGEST_IMAGE && /^[a-z0-9][\w.\-/:@]*$/i.test(text);

/** What to show under a field for the operator's image, which may be left empty. */
export const imageFieldError = (text: string): string | undefined =>
  text === '' || isImage(text) ? undefined : `Enter ${IMAGE_RULE}.`;
