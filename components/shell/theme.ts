/** A cookie and not local storage, so that the server renders the first paint in the right theme. */
export const THEME_COOKIE = 'planedeck_theme';

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
  document.cookie = `${THEME_COOKIE}=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}
