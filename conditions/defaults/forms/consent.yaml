# Consent. No real session starts until you have replaced the text below with your lab's own.
# A long text is spread over several screens. Let it say nothing of a surprise test.
# Someone who does not agree sees the goodbye, and no answer of theirs is stored.

questions:
  - name: consent
    type: consent
    text: |
      [PLACEHOLDER] This is not a consent form.

      [PLACEHOLDER] Put here the text that your ethics committee approved: who runs the study, what it involves, its risks and payment, what happens to the data, how to withdraw, and whom to contact.
    statement: "I have read this information, and I have been able to ask questions."
    agree: "I agree to take part"
    disagree: "I do not agree"
    goodbye: "Thank you for coming. You will not take part, and no answers have been kept.\n\nPlease tell the experimenter."
