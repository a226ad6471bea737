#include "compile/launcher/screen.h"

#include "base/file.h"
#include "base/limits.h"
#include "fpguard/screen/outcome.h"
#include "fpguard/screen/pragmas.h"

static bool screen_piece(const Piece *piece, SourceScreen *screen, Error *error) {
  const char *text = text_string(&piece->text);
  if (piece->system && !strstr(text, "#pragma"))
    return true;
  size_t pragma = screen->pragmas.count, intrinsic = screen->intrinsics.count;
  Text marked = {0};
  bool ok =
      source_screen(screen, piece->file, piece->system, text, piece->text.size, &marked, error);
  text_free(&marked);
  for (; pragma < screen->pragmas.count; pragma++) {
    screen->pragmas.items[pragma].line += piece->line - 1;
    screen->pragmas.items[pragma].live = true;
  }
  for (; intrinsic < screen->intrinsics.count; intrinsic++)
    screen->intrinsics.items[intrinsic].line += piece->line - 1;
  return ok;
}

static void refuse_intrinsics(const SourceScreen *screen, Error *error) {
  for (size_t i = 0; i < screen->intrinsics.count; i++) {
    const Intrinsic *use = &screen->intrinsics.items[i];
    if (intrinsic_kind(screen->front_end->language, use->name) != INTRINSIC_APPROXIMATE)
      continue;
    Error refusal = {0};
    outcome_refuse_intrinsic(use->name, strlen(use->name), &refusal);
    error_prefix(&refusal, "%s:%u: ", use->file, use->line);
    error_add(error, &refusal);
  }
}

// Custom rules get the files as they were written. A #line may name one that does not exist.
static bool ask_custom_rules(Launcher *launcher, const Preprocessed *source, const Target *target) {
  Pairs files = {0};
  for (size_t i = 0; i < source->files.count; i++) {
    const PreprocessedFile *file = &source->files.items[i];
    Text text = {0};
    Error unreadable = {0};
    if (!file->system &&
        (file_read(file->name, LIMIT_SOURCE_BYTES, &text, NULL, &unreadable) || !i))
      pairs_add(&files, file->name, text_string(&text));
    error_free(&unreadable);
    text_free(&text);
  }
  bool ok = launcher->accepts(launcher->context, &files, target->backend->name, target->fp.arch);
  pairs_free(&files);
  return ok;
}

bool screen_pieces(Launcher *launcher, const Preprocessed *source, const Target *target,
                   SourceScreen *screen) {
  Error *error = &launcher->error;
  for (size_t i = 0; i < source->pieces.count; i++)
    if (!screen_piece(&source->pieces.items[i], screen, error))
      return false;
  if (launcher->policy->refuse_intrinsics)
    refuse_intrinsics(screen, error);
  outcome_judge(screen, &launcher->warnings, error);
  return error->kind == ERROR_NONE &&
         (!launcher->skips_rules ||
          launcher_warn(launcher, "the custom rules for the stage \"build\" are unverified: only "
                                  "`gpulua build` and scripts run them")) &&
         (!launcher->accepts || ask_custom_rules(launcher, source, target));
}

void screen_drop_pragmas(const Policy *policy, Text *text) {
  Lexer lexer = lexer_over(text->data, text->size, true);
  for (Token hash = lexer_next(&lexer); hash.kind != TOKEN_END; hash = lexer_next(&lexer)) {
    if (!hash.starts_line || !token_is(&hash, "#") || !lexer_accept(&lexer, "pragma"))
      continue;
    Lexer words = lexer;
    words.within_line = true;
    Token first = lexer_next(&words);
    PragmaEffect effect;
    if (pragma_read(&first, &words, true, &effect) && (effect.relaxes & ~policy->waived))
      memset(text->data + (hash.start - text->data), ' ', strcspn(hash.start, "\n"));
  }
}
