#include "compile/worker/types.h"

#include "fpguard/screen/lexer.h"

#include <string.h>

// Returns whether it resolved any type. `option` may be NULL.
static bool ask(const CompileInput *input, const char *option, Artifact *artifact) {
  const Compiler *compiler = target_compiler(input->target);
  size_t unresolved = artifact_count_unresolved(artifact);
  Strings subjects = {0}, options = {0};
  Text source = {0};
  // After an error, a compiler generates no code for what follows.
  text_format(&source, "typedef char gpulua_first_error[-1];\n%s", input->source);
  compiler->type_questions->ask(artifact, &subjects, &source);
  if (option)
    strings_add(&options, option);
  strings_add_all(&options, input->options);
  CompileInput asking = {input->target, input->policy, source.data,
                         &options,      &(Strings){0}, input->watch};
  Artifact *failed = artifact_new();
  Error error = {0};
  if (subjects.count > 0 && !compiler->compile(&asking, failed, &error))
    compiler->type_questions->read_answers(text_string(&failed->log), &subjects, artifact);
  error_free(&error);
  artifact_release(failed);
  strings_free(&options);
  strings_free(&subjects);
  text_free(&source);
  return artifact_count_unresolved(artifact) < unresolved;
}

// Whether what follows, such as `(float)`, is in brackets and calls nothing.
static bool is_plain_operand(Lexer lexer) {
  if (!lexer_accept(&lexer, "("))
    return false;
  Token token = lexer_next(&lexer);
  while (token.kind != TOKEN_END && !token_is(&token, "(") && !token_is(&token, ")"))
    token = lexer_next(&lexer);
  return token_is(&token, ")");
}

// Whether a type may depend on what a built-in function returns.
static bool takes_type_from_call(const Strings *texts) {
  for (size_t i = 0; i < texts->count; i++) {
    Lexer lexer = lexer_over(texts->items[i], strlen(texts->items[i]), false);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
      if (strstr(token.spelling, "typeof") || token_is(&token, "decltype") ||
          ((token_is(&token, "sizeof") || token_is(&token, "vec_step")) &&
           !is_plain_operand(lexer)))
        return true;
  }
  return false;
}

void types_resolve(const CompileInput *input, const Copies *copies, Artifact *artifact) {
  artifact->types_asked = true;
  if (artifact_count_unresolved(artifact) == 0)
    return;
  const TypeQuestions *questions = target_compiler(input->target)->type_questions;
  Strings borrowed = {0};
  for (size_t i = 0; i < copies->all.count; i++)
    if (!copies->all.items[i]->system)
      *LIST_ADD(&borrowed) = (char *)text_string(&copies->all.items[i]->text);
  if (questions->read_declarations)
    questions->read_declarations(&borrowed, input->options, artifact);
  const char *option =
      questions->without_builtins ? questions->without_builtins(input->target) : NULL;
  if (option && !takes_type_from_call(&borrowed))
    ask(input, option, artifact);
  free((void *)borrowed.items);
  // A compiler stops after so many errors.
  for (bool answered = true; answered;)
    answered = ask(input, NULL, artifact);
}
